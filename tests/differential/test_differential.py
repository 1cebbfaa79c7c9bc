import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

import cutis
from cutis.differential.findings import CLINICAL, FINDINGS, finding_named
from cutis.differential.ranking import bundled_model
from cutis.jobs.datasets import load_table
from cutis.methods import make_method

PSORIASIS = {"Erythema": "moderate", "scaling": 3, "Knee & elbow": "severe", "scalp involvement": 2}
LICHEN = {"polygonal papules": 3, "itching": "Severe", "oral mucosa": 2, "Köbner": 2}


def results(folder):
    with (folder / "results.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def run(tmp_path, text, **options):
    (tmp_path / "cases.csv").write_text(text, encoding="utf-8")
    return cutis.differential_file(tmp_path / "cases.csv", tmp_path / "out", **options).rows


def test_textbook_cases_with_their_reasons():
    psoriasis, lichen = cutis.rank_diseases(PSORIASIS), cutis.rank_diseases(LICHEN | {"scalp": 2})
    assert (psoriasis.label, psoriasis.status, lichen.label) == ("psoriasis", "ok", "lichen_planus")
    assert "polygonal papules: severe" in lichen.findings_for
    assert lichen.findings_against == ("scalp involvement: moderate",)


def test_blank_is_unknown_and_not_absent():
    vague = {"erythema": 2, "itching": 3}
    blank, absent = (cutis.rank_diseases(vague | {"polygonal_papules": value}) for value in (None, 0))
    assert blank == cutis.rank_diseases(vague)
    assert blank.probabilities["lichen_planus"] > 5 * absent.probabilities["lichen_planus"]


def test_the_next_finding_is_the_one_that_removes_most_doubt():
    def doubt(findings):
        chances = np.array(list(cutis.rank_diseases(findings).probabilities.values()))
        return -chances @ np.log2(chances)

    known = dict.fromkeys(CLINICAL[:-1], 0) | {"erythema": 2, "scaling": 1, "itching": 1}
    result, model = cutis.rank_diseases(known), bundled_model()
    now = np.array([result.probabilities[name] for name in model.classes])
    left = {
        name: sum(np.exp(model.log_chances[f, grade]) @ now * doubt(known | {name: grade}) for grade in range(4))
        for f, name in enumerate(model.inputs.columns)
        if name not in CLINICAL
    }
    assert result.next_findings[0] == min(left, key=left.get)


@pytest.mark.parametrize(
    "findings",
    [
        {},
        dict.fromkeys(FINDINGS, 0),
        dict.fromkeys(FINDINGS, 3) | {"family_history": 1},
        PSORIASIS | LICHEN | {"follicular_papules": 3},
    ],
)
def test_a_case_unlike_all_six_is_unsure(findings):
    assert cutis.rank_diseases(findings).status == "unsure"


@pytest.mark.parametrize(
    ("heading", "finding"),
    [
        ("Vacuolization and damage of the basal layer", "vacuolisation_and_damage_of_basal_layer"),
        ("munro_microabcess", "munro_microabscess"),
        ("Sawtooth appearance of retes", "saw_tooth_appearance_of_retes"),
        ("Erythma (0-3)", "erythema"),
        ("Family history, (0 or 1)", "family_history"),
        ("hypokeratosis", None),
        ("focal hypogranulosis", None),
        ("keratosis", None),
        ("stage", None),
    ],
)
def test_headings(heading, finding):
    assert finding_named(heading) == finding


@given(st.permutations(FINDINGS[:10]), st.lists(st.sampled_from([0, 1, 2, 3, None]), min_size=10, max_size=10))
def test_order_and_words_change_nothing(tmp_path_factory, order, grades):
    given_as = dict(zip(FINDINGS, grades, strict=False))
    words = {0: "Absent", 1: "mild", 2: "MODERATE", 3: "severe ", None: "?"}
    header = ";".join(name.replace("_", " ").title() for name in order)
    (row,) = run(tmp_path_factory.mktemp("t"), f"Clinic\n\n{header}\n{';'.join(words[given_as[n]] for n in order)}\n")
    assert row["p_psoriasis"] == pytest.approx(cutis.rank_diseases(given_as).probabilities["psoriasis"])


def test_a_rule_a_total_and_remarks_are_ignored(tmp_path):
    plain = run(tmp_path, "id,erythema,scaling\na,2,3\nb,1,0\n")
    typed = run(tmp_path, "id,erythema,scaling,Remarks\n---,---,---,---\na,2,3,seen twice\nb,1,0,\nTotal,3,3,\n")
    assert typed == plain and [row["id"] for row in typed] == ["a", "b"]


def test_a_bad_grade_costs_only_its_row_and_ids_stay_text(cli, tmp_path):
    (tmp_path / "t.csv").write_text("Patient ID,erythema,scaling\n007,2,2\nb,1,7\n=1+1,2,\n")
    done = cli("differential", tmp_path / "t.csv", "--out", tmp_path, status=1)
    assert 't.csv, row 3, column scaling: "7" is not a grade from 0 to 3' in done.stderr
    assert [(row["patient_id"], bool(row["label"])) for row in results(tmp_path)] == [
        ("007", True),
        ("b", False),
        ("'=1+1", True),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("erythema,colour\n1,2", 'row 1, column 2: "colour" matches no finding'),
        ("erythema,,scaling\n1,2,3", "row 1, column 2"),
        ("itch,pruritus\n1,2", 'two columns are named "itching"'),
        ("erythema,scaling,itching\n1,2", "row 2: 2 values under 3 columns"),
        ("1,2,3\n", "34 values"),
        (",".join("1" * 35) + "\n" + ",".join("1" * 34), "row 2: 34 values"),
        (",".join("1" * 34) + ",55", "If the first column is an id"),
    ],
)
def test_an_ambiguous_table_is_refused(tmp_path, text, message):
    with pytest.raises(cutis.InputError, match=message):
        run(tmp_path, text)


def test_the_published_file_and_the_typed_one_agree(datasets, tmp_path):
    names = ("dermatology.data", "with-typed-header.csv")
    published, typed = (cutis.differential_file(datasets / "uci-dermatology" / n, tmp_path).rows for n in names)
    assert len(published) == 366 and published == typed
    assert sum(row["status"] == "unsure" for row in published) < 8


def test_accuracy_on_the_uci_table(datasets, tmp_path):
    methods = ["table-bayes", "table-bayes,columns=clinical", "relieff-knn", "table-knn,scaled=no"]
    found = cutis.evaluate(methods, datasets / "uci-dermatology", tmp_path, cutis.Protocol(folds=10))
    bayes, clinical, relief, unscaled = (standing.scores.figures for standing in found.standings)
    assert bayes["accuracy"].value > 0.975 and clinical["accuracy"].value > 0.87
    assert clinical["calibration_error"].value < 0.06
    assert relief["accuracy"].value > 0.95 > 0.92 > unscaled["accuracy"].value


@pytest.fixture
def own_table(tmp_path):
    rng = np.random.default_rng(0)
    sites = [["Arm", "leg"], ["face", "FACE"]]
    rows = [
        f"c{i},{rng.normal(3 * (i % 2)):.4f},{rng.normal():.4f},{rng.choice(sites[i % 2])},{'ab'[i % 2]}"
        for i in range(80)
    ]
    (tmp_path / "own.csv").write_text("\n".join(["id,Size mm,noise,site,Diagnosis", *rows]))
    return tmp_path / "own.csv"


@pytest.mark.parametrize("method", ["table-bayes", "relieff-knn"])
def test_any_labelled_table(cli, own_table, tmp_path, method):
    card = json.loads(cli("train", method, own_table, "--out", tmp_path / "m.cutis", "--json").stdout)
    assert card["holds_cases"] == (method == "relieff-knn")
    (tmp_path / "new.csv").write_text("site,noise,size_mm,id\nface,0,3.2,x\narm,,-0.1,y\nfoot,0,O.1,z\n")
    cli("predict", tmp_path / "m.cutis", tmp_path / "new.csv", "--out", tmp_path, status=1)
    assert [(row["id"], row["label"]) for row in results(tmp_path)] == [("x", "b"), ("y", "a"), ("z", "")]


def test_plain_knn_equals_scikit_learns(own_table):
    cases = load_table(own_table).cases
    model = make_method("table-knn", {"columns": "size_mm+noise", "scaled": "no"}).fit(cases[:60])
    matrix = model.inputs.matrix_of(cases)
    theirs = KNeighborsClassifier(5).fit(matrix[:60], [case.label for case in cases[:60]])
    np.testing.assert_allclose(model.rank(matrix[60:])[0], theirs.predict_proba(matrix[60:]), atol=1e-5)
