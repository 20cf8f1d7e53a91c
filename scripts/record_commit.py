"""A hook of the package's build: keep the commit, which the book's downloads will install."""

import runpy
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RecordCommit(BuildHookInterface):
    def initialize(self, version, build_data):
        commit = runpy.run_path(str(Path(self.root, "src/fcnlab/publishing/commit.py")))
        self.folder = tempfile.TemporaryDirectory()
        record = Path(self.folder.name, commit["RECORD"])
        record.write_text(commit["commit_of"](Path(self.root)), encoding="utf-8")
        beside_sources = "fcnlab/_sources/" if self.target_name == "wheel" else ""
        build_data["force_include"][str(record)] = beside_sources + record.name

    def finalize(self, version, build_data, artifact_path):
        self.folder.cleanup()
