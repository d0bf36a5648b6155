"""FHIR R4 and R5: DocumentReference and DiagnosticReport resources, as notes."""
