import gzip
import zipfile

import pytest

from clinsts.errors import ClinstsError
from clinsts.ontology import DrugName, open_ontology
from clinsts.ontology.classes import read_classes


@pytest.mark.parametrize("form", ["release", "release.zip"])
def test_each_kind_of_name_leads_to_its_ingredients(make_release, form):
    ontology = open_ontology(make_release(form))
    names = ontology.names()
    assert ontology.version.startswith("rxnorm-2026-03-02.")
    assert names["alphazole"] == DrugName(("alphazole",), "9000001", "ingredient")
    assert names["alphazolic acid"] == DrugName(("alphazole",), "9000001", "salt")
    assert names["alphazolic acid / betamycin"] == DrugName(("alphazole", "betamycin"), "9000021", "combination")
    assert names["duex"] == DrugName(("betamycin", "gammapril"), "9000022", "brand")
    assert "oral tablet" not in names
    assert "alphazole 5 mg oral tablet" not in names


def test_a_salt_with_no_link_is_linked_by_name(make_release):
    names = open_ontology(make_release()).names()
    assert names["betamycin sulfate, anhydrous"].ingredients == ("betamycin",)
    assert names["potassium gammapril"].ingredients == ("gammapril",)
    assert names["deltadine antigen"].ingredients == ("deltadine antigen",)


def test_a_brand_is_its_generic_only_if_it_is_the_only_one_and_has_every_form(make_release):
    names = open_ontology(make_release()).names()
    assert [names[brand].same_as for brand in ("alphex", "betex", "deltex", "duex")] == ["alphazole", None, None, None]


def test_synonyms_are_kept_unless_suppressed_licensed_or_ambiguous(make_release):
    atoms = [
        ("9000001", "SY", "Alfazol"),
        ("9000001", "SU", "AZ-101", "MTHSPL"),
        ("9000001", "SY", "obsolete", "RXNORM", "O"),
        ("9000001", "PT", "licensed", "SNOMEDCT_US"),
        ("9000001", "SY", "either"),
        ("9000002", "SY", "either"),
    ]
    names = open_ontology(make_release(extra=atoms)).names()
    assert names["alfazol"] == names["az-101"] == DrugName(("alphazole",), "9000001", "synonym")
    assert not {"obsolete", "licensed", "either"} & names.keys()


def test_an_obsolete_brand_is_known_by_its_links_or_its_products_and_is_never_swapped(make_release):
    obsolete = [
        ("71", "BN", "Linkex"),
        ("72", "BN", "Namex"),
        ("721", "SBD", "12 HR betamycin sulfate, anhydrous 5 MG / gammapril 2 MG/ML Oral Solution [Namex]"),
        ("73", "BN", "Mixex"),
        ("731", "IN", "olderazine"),
        ("74", "BN", "Halfex"),
        ("741", "SBD", "alphazole 5 MG / unheardol 1 MG Oral Tablet [Halfex]"),
        ("75", "BN", "Twicex"),
        ("751", "SBD", "alphazole 5 MG Oral Tablet [Twicex]"),
        ("752", "SBD", "betamycin 5 MG Oral Tablet [Twicex]"),
        ("76", "BN", "Barex"),
        ("77", "BN", "Betex"),
    ]
    links = [("71", "9000001"), ("73", "9000001"), ("73", "731"), ("77", "9000003")]
    release = make_release(
        extra=[(*atom, "RXNORM", "O") for atom in obsolete],
        extra_relations=[(brand, "tradename_of", ingredient) for brand, ingredient in links],
    )
    names, current = open_ontology(release).names(), open_ontology(make_release("current")).names()
    assert {name: drug for name, drug in names.items() if drug != current.get(name)} == {
        "linkex": DrugName(("alphazole",), "9000001", "brand"),
        "namex": DrugName(("betamycin", "gammapril"), "9000022", "brand"),
        "mixex": DrugName(("alphazole", "olderazine"), None, "brand"),
    }


def test_ingredients_keep_the_starters_names_when_a_release_has_others(make_release):
    atoms = [("161", "IN", "N-acetyl aminophenol"), ("91", "IN", "vitamin D3"), ("92", "BN", "Sunex")]
    relations = [("92", "tradename_of", "161"), ("92", "tradename_of", "91")]
    names = open_ontology(make_release(extra=atoms, extra_relations=relations)).names()
    assert names["n-acetyl aminophenol"] == DrugName(("acetaminophen",), "161", "synonym")
    assert names["sunex"].ingredients == ("acetaminophen", "cholecalciferol")


def test_a_full_release_is_read_rather_than_the_prescribable_one_inside_it(make_release):
    full = make_release("full.zip", extra=[("93", "IN", "onlyinfull")])
    with zipfile.ZipFile(full, "a") as archive:
        for file in (make_release() / "rrf").iterdir():
            archive.write(file, f"prescribe/rrf/{file.name}")
    assert "onlyinfull" in open_ontology(full).names()


def test_files_saved_on_windows_give_the_same_ontology(make_release):
    release = make_release()
    clean = open_ontology(release).version
    for file in (release / "rrf").iterdir():
        file.write_text(file.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    assert open_ontology(release).version == clean


def test_nlms_own_rows_load(data):
    ontology = open_ontology(data / "rxnorm" / "nlm_sample")
    assert ontology.names()["atorvastatin calcium trihydrate"] == DrugName(("atorvastatin",), "83367", "salt")
    assert ontology.path("Lipitor", "atorvastatin calcium trihydrate") == ["atorvastatin"]


@pytest.mark.parametrize("name", ["RXNCONSO.RRF", "RXNREL.RRF"])
@pytest.mark.parametrize("at_line_end", [False, True])
def test_a_file_that_is_cut_short_is_refused(make_release, name, at_line_end):
    file = make_release() / "rrf" / name
    kept = "".join(file.read_text().splitlines(keepends=True)[:6])
    file.write_text(kept if at_line_end else kept[:-9])
    with pytest.raises(ClinstsError, match=f"{name}.* cut short"):
        open_ontology(file.parent)


def test_other_files_are_refused_by_cause(make_release, tmp_path):
    with pytest.raises(ClinstsError, match="does not exist"):
        open_ontology(tmp_path / "absent.zip")
    with pytest.raises(ClinstsError, match=r"holds no RXNCONSO\.RRF"):
        open_ontology(tmp_path)
    release = make_release("march")
    with pytest.raises(ClinstsError, match="not a zip"):
        open_ontology(release / "rrf" / "RXNREL.RRF")
    make_release("april")
    with pytest.raises(ClinstsError, match="several releases"):
        open_ontology(tmp_path)
    (release / "rrf" / "RXNCONSO.RRF").write_text("1|ENG|", encoding="utf-16")
    with pytest.raises(ClinstsError, match="not UTF-8"):
        open_ontology(release)


PRODUCTS = (
    "PRODUCTID\tLABELERNAME\tSUBSTANCENAME\tPHARM_CLASSES\tDEASCHEDULE\r\n"
    '1\t"Santé\tNAPROXEN SODIUM\tAnti-Inflammatory Agents, Non-Steroidal [CS], Cyclooxygenase Inhibitors [MoA]\t\r\n'
    "2\tB\tACETAMINOPHEN; OXYCODONE HYDROCHLORIDE\tFull Opioid Agonists [MoA],Opioid Agonist [EPC]\tCII\r\n"
    "3\tC\tACETAMINOPHEN\t\t\r\n"
).encode("cp1252")


def test_classes_come_from_the_fdas_single_substance_products(tmp_path):
    (tmp_path / "product.txt").write_bytes(PRODUCTS)
    assert read_classes(tmp_path / "product.txt", open_ontology("starter").names()) == {
        "naproxen": {"anti-inflammatory agents, non-steroidal", "cyclooxygenase inhibitors"}
    }


def test_classes_come_from_a_table(data):
    classes = read_classes(data / "rxnorm" / "fda_pharm_classes.tsv.gz", open_ontology("starter").names())
    assert classes["metoprolol"] == {"beta-adrenergic blocker", "adrenergic beta-antagonists"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("product.txt", PRODUCTS[:-12], "line 4.*cut short"),
        ("product.txt.gz", gzip.compress(PRODUCTS)[:-20], "cut short"),
        ("package.txt", b"PRODUCTID\tNDCPACKAGECODE\n1\t2\n", "does not name a substance"),
        ("empty.txt", b"", "does not name a substance"),
        ("other.tsv", b"substance\tclass_name\ngranite\trock\n", "no class for any drug"),
    ],
    ids=["cut", "cut gzip", "other columns", "empty", "no drugs"],
)
def test_a_bad_classes_file_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ClinstsError, match=cause):
        read_classes(tmp_path / name, open_ontology("starter").names())
