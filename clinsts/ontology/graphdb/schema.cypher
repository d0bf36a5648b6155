// The graph that `clinsts ontology load` writes. It runs these statements itself, and touches no other label.
//
//   (:ClinstsOntology {name: 'current', version, format_version})     names the version in force
//   (:ClinstsName {version, name, kind, rxcui, same_as, in_starter})  any name of a drug
//       -[:CLINSTS_HAS_INGREDIENT]->
//   (:ClinstsIngredient {version, name, classes})
//       -[:CLINSTS_COMBINED_WITH {combination}]->                     once a pair; read it in either direction
//   (:ClinstsIngredient)
//   (:ClinstsClinicalDrug {version, rxcui, names})                    RxNorm's name for it, then its brands
//
// One CLINSTS_COMBINED_WITH stands for two of RxNorm's edges: up to the combination, and down again.

CREATE CONSTRAINT clinsts_ontology IF NOT EXISTS FOR (n:ClinstsOntology) REQUIRE n.name IS UNIQUE;
CREATE CONSTRAINT clinsts_ingredient IF NOT EXISTS FOR (n:ClinstsIngredient) REQUIRE (n.version, n.name) IS UNIQUE;
CREATE CONSTRAINT clinsts_name IF NOT EXISTS FOR (n:ClinstsName) REQUIRE (n.version, n.name) IS UNIQUE;
CREATE CONSTRAINT clinsts_clinical IF NOT EXISTS FOR (n:ClinstsClinicalDrug) REQUIRE (n.version, n.rxcui) IS UNIQUE;
