import numpy as np
import pytest
from markdown_it import MarkdownIt

from fcnlab import evaluate, load_atlas
from fcnlab.classifiers.edge_svm import t_test
from fcnlab.notebook import Exercise, display, exercises, glue, reference, show_beside_reference
from fcnlab.notebook.anatomy import parcellation
from fcnlab.notebook.borderline import borderline_votes


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    for module in (display, exercises):
        monkeypatch.setattr(module, "display", lambda output: outputs.append(output.data))
    return outputs


def test_glue_fills_in_numbers_and_a_users_text_stays_text(shown):
    glue("$w_{ij}$ is {r} in {who}.", r=0.6412, who="<b>$[x](y)_*|")
    page = MarkdownIt().render(shown[0])
    assert (
        page
        == "<p>$w_{ij}$ is <strong>0.64</strong> in <strong>&lt;b&gt;$[x](y)_*|</strong>.</p>\n"
    )


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ((..., ...), "Replace"),
        ((0.333, 2), "Right"),
        ((0.4, 2), "Not yet"),
        (0.333, "Not yet"),
        ("text", "Not yet"),
        (None, "Not yet"),
    ],
)
def test_an_exercise_checks_against_the_solution_that_it_shows(answer, verdict, shown):
    @Exercise
    def thirds():
        """Because 1 < 3."""
        third = 1 / 3
        return third, 2

    thirds.check(answer)
    assert verdict in shown[0]
    assert (
        "<details><summary>Show a solution</summary><pre>third = 1 / 3\nanswer = third, 2"
        in shown[0]
    )
    assert "Because 1 &lt; 3." in shown[0]


def test_staying_edges_vote_for_and_entering_edges_against_on_noise():
    edges, labels = np.random.default_rng(0).normal(size=(60, 4000)), np.arange(60) % 2
    votes = borderline_votes(edges, labels)
    selected = [
        np.sum(t_test(np.delete(edges, i, 0), np.delete(labels, i))[1] < 0.01) for i in range(60)
    ]
    assert (votes.staying + votes.entering).tolist() == selected
    assert votes.entering_vote.mean() < 0 < votes.staying_vote.mean()


def test_without_aals_image_each_region_is_drawn_around_its_centre(monkeypatch):
    monkeypatch.setattr("nilearn.datasets.get_data_dirs", list)
    drawn = parcellation()
    assert not drawn.is_real
    assert np.mean(drawn.nearest(load_atlas("aal116").coordinates) == np.arange(116)) > 0.95


@pytest.mark.parametrize(("change", "notes"), [(0.05, 0), (0.2, 1)])
def test_a_score_far_from_the_reference_runs_is_pointed_out(change, notes, shown, toy_cohort):
    result = evaluate(toy_cohort(), ["ridge"], "1x2")
    auc = reference("beyond.csv").query("method == 'ridge' and metric == 'auc'").estimate.item()
    result.metrics["estimate"] = auc + change
    show_beside_reference(result, "beyond")
    assert sum("higher for ridge" in output for output in shown) == notes
