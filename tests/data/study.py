"""Writing a cohort to a folder, in each of the ways that tools and people do."""

import h5py
import numpy as np
import pandas as pd
from scipy.io import savemat

from fcnlab.data import load_atlas

AAL = load_atlas("aal116")
SHUFFLED = np.random.default_rng(0).permutation(116)


def write_table(folder, cohort, columns=("participant_id", "group")):
    folder.mkdir(parents=True, exist_ok=True)
    cohort.participants[list(columns)].to_csv(folder / "participants.tsv", sep="\t", index=False)


def write_study(folder, cohort, save, name="{}.npy"):
    """A participants table, and ``save(path, scan)`` for each person."""
    write_table(folder, cohort)
    for person, scan in zip(cohort.participants["participant_id"], cohort.series, strict=True):
        path = folder / name.replace("{}", person)
        path.parent.mkdir(parents=True, exist_ok=True)
        save(path, scan)
    return folder


def save_npy(path, scan):
    with path.open("wb") as file:
        np.save(file, scan)


def save_v73(path, scan):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("signals", data=scan.T).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def save_matlab_text(path, scan):
    rows = ("".join(f"{value:25.16e}\t" for value in row) for row in scan)
    path.write_text("\r\n".join(rows) + "\r\n", newline="")


def save_spreadsheet(path, scan):
    table = named(scan).set_axis(np.arange(len(scan)) * 2.5).rename_axis("Time (s)")
    text = "Région signals" + ";" * 116 + "\n\n" + table.to_csv(sep=";", decimal=",")
    path.write_text(text + ";" * 116 + "\n", encoding="utf-8-sig", newline="\r\n")


def save_afni(path, scan):
    table = named(scan, [f"Mean_{code}  " for code in AAL.ids])
    table.insert(0, "Sub-brick", [f"{time}[?]" for time in range(len(scan))])
    table.insert(0, "#File", "rest.nii.gz")
    table.to_csv(path, sep="\t", index=False)


def named(scan, labels=AAL.names):
    """Labelled columns in an order that only their labels can undo."""
    return pd.DataFrame(scan, columns=labels).iloc[:, SHUFFLED]


def frame(**options):
    return lambda path, scan: pd.DataFrame(scan).to_csv(path, **options)


def correlations(scan):
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.corrcoef(scan.T)


def fisher(scan):
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.arctanh(correlations(scan))


def hollow(matrix):
    return np.where(np.eye(len(matrix), dtype=bool), 0, np.nan_to_num(matrix))


def save_dparsf(path, scan, masks=(("C:\\DPABI\\Templates\\aal.nii", 116),)):
    """Everything that DPARSF writes for one person, given the path of its signals."""
    person = path.stem.removeprefix("ROISignals_")
    results = {
        "ROISignals": scan,
        "ROICorrelation": correlations(scan),
        "ROICorrelation_FisherZ": fisher(scan),
    }
    for kind, values in results.items():
        savemat(path.with_name(f"{kind}_{person}.mat"), {kind: values})
        np.savetxt(path.with_name(f"{kind}_{person}.txt"), values, "%.8e", "\t")
    savemat(path.with_name(f"ROI_CenterOfMass_{person}.mat"), {"centres": AAL.coordinates})
    np.savetxt(path.with_name(f"{person}_Covariables.txt"), scan[:, :6])
    regions = [f"{label + 1}\t{mask}" for mask, size in masks for label in range(size)]
    lines = [f"{order}\t{region}\n" for order, region in enumerate(regions, 1)]
    key = path.with_name(f"ROI_OrderKey_{person}.tsv")
    key.write_text("Order\tLabel in Mask\tROI Definition\n" + "".join(lines))


def save_gretna(path, scan):
    np.savetxt(path, scan, delimiter="\t")
    for scale, values in (("r", correlations(scan)), ("z", fisher(scan))):
        folder = path.parent.with_name(f"GretnaSFCMatrix{scale.upper()}")
        folder.mkdir(exist_ok=True)
        np.savetxt(folder / f"{scale}{path.name}", hollow(values), "%.3f")


def save_xcpd(path, scan):
    named(scan).to_csv(path, sep="\t", index=False)
    for ending in ("pearsoncorrelation_relmat", "coverage_bold", "reho_bold"):
        path.with_name(path.name.replace("mean_timeseries", ending)).write_text("Node\tunread\n")


#: File name and writer, by way of saving signals.
SIGNALS = {
    "npy": ("{}.npy", save_npy),
    "npy, regions in rows": ("{}.NPY", lambda path, scan: save_npy(path, scan.T)),
    "mat": ("{}.MAT", lambda path, scan: savemat(path, {"ts": scan, "tr": 3.0}, appendmat=False)),
    "mat in a struct": ("{}.mat", lambda path, scan: savemat(path, {"data": {"ts": scan}})),
    "mat v7.3": ("{}.mat", save_v73),
    "MATLAB text": ("{}.TXT", save_matlab_text),
    "numpy text with a title": ("{}.txt", lambda p, scan: np.savetxt(p, scan, header="AAL, 3 T")),
    "numpy text with names": (
        "{}.txt",
        lambda path, scan: np.savetxt(path, scan[:, ::-1], header=" ".join(AAL.names[::-1])),
    ),
    "C-PAC": (
        "NYU_{}_rois_aal.1D",
        lambda p, scan: named(scan, [f"#{i}" for i in AAL.ids]).to_csv(p, sep="\t", index=False),
    ),
    "AFNI": ("{}/roi_stats.1D", save_afni),
    "pandas": ("{}.csv", frame()),
    "pandas, index only": ("{}.csv", frame(header=False)),
    "pandas, regions in rows": ("{}.csv", lambda path, scan: named(scan).T.to_csv(path)),
    "pandas, bare ids": ("{}.csv", lambda p, scan: named(scan, AAL.ids).to_csv(p, index=False)),
    "quoted decimal commas": ("{}.csv", frame(decimal=",", header=False, index=False)),
    "spaces and decimal commas": ("{}.txt", frame(sep=" ", decimal=",", header=False, index=False)),
    "R": (
        "{}.txt",
        lambda path, scan: named(scan, [f"V{i + 1}" for i in range(116)]).to_csv(
            path, sep=" ", index_label=False, quoting=2
        ),
    ),
    "giga_connectome": (
        "sub-{}/func/sub-{}_task-rest_seg-AAL_desc-denoiseSimple_timeseries.tsv",
        frame(sep="\t", index=False),
    ),
    "XCP-D": ("sub-{}/func/sub-{}_task-rest_run-1_seg-AAL_stat-mean_timeseries.tsv", save_xcpd),
    "spreadsheet": ("{}.CSV", save_spreadsheet),
    "Excel": ("{}.xlsx", lambda path, scan: named(scan).to_excel(path, index=False)),
    "DPARSF": ("Results/ROISignals_FunImgARWSCF/ROISignals_{}.mat", save_dparsf),
    "GRETNA": ("GretnaTimeCourse/{}.txt", save_gretna),
}

#: The same for matrices.
MATRICES = {
    "r": ("{}.npy", lambda path, scan: save_npy(path, correlations(scan))),
    "z": ("{}.npy", lambda path, scan: save_npy(path, fisher(scan))),
    "upper triangle": ("{}.npy", lambda path, scan: save_npy(path, np.triu(correlations(scan)))),
    "rows sorted by name": ("{}.csv", lambda p, scan: named(scan).corr().sort_index().to_csv(p)),
    "DPARSF z": (
        "ROICorrelation_FisherZ_{}.mat",
        lambda path, scan: savemat(path, {"ROICorrelation_FisherZ": fisher(scan)}),
    ),
    "GRETNA r": ("r{}.txt", lambda path, scan: np.savetxt(path, hollow(correlations(scan)))),
    "GRETNA z": ("z{}.txt", lambda path, scan: np.savetxt(path, hollow(fisher(scan)))),
    "XCP-D": (
        "sub-{}_task-rest_seg-AAL_stat-pearsoncorrelation_relmat.tsv",
        lambda path, scan: (
            named(scan).corr().to_csv(path, sep="\t", index_label="Node", na_rep="n/a")
        ),
    ),
}
