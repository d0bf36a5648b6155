"""Made-up FHIR resources and documents."""

import base64
import json

from fpdf import FPDF
from PIL import Image


def attachment(content, content_type="text/plain", encoding="utf-8"):
    content = content.encode(encoding) if isinstance(content, str) else content
    return {"contentType": content_type, "data": base64.encodebytes(content).decode()}


def document(*attachments, **fields):
    return {
        "resourceType": "DocumentReference",
        "id": "007",
        "status": "current",
        "subject": {"reference": "Patient/p"},
        "date": "2024-03-01T10:00:00-05:00",
        "content": [{"attachment": each} for each in attachments or [attachment("text")]],
        **fields,
    }


def report(*attachments, **fields):
    return {
        "resourceType": "DiagnosticReport",
        "id": "r",
        "status": "final",
        "subject": {"reference": "Patient/p"},
        "issued": "2024-03-01T10:00:00-05:00",
        "presentedForm": list(attachments) or [attachment("text")],
        **fields,
    }


def binary(id, *content):
    return {"resourceType": "Binary", "id": id, **attachment(*content)}


def bundle(*resources):
    return {"resourceType": "Bundle", "type": "collection", "entry": [{"resource": each} for each in resources]}


def deletion(id):
    request = {"method": "DELETE", "url": f"DocumentReference/{id}"}
    return {"resourceType": "Bundle", "type": "transaction", "entry": [{"request": request}]}


def lines(*resources):
    return "".join(json.dumps(resource) + "\n" for resource in resources)


def pdf(*pages):
    """A page is text, the rows of a table, None for a scan, or a tuple of the text that is stamped on a scan."""
    file = FPDF()
    file.set_font("Helvetica")
    for page in pages:
        file.add_page()
        if page is None or isinstance(page, tuple):
            file.image(Image.new("L", (8, 8)), x=0, y=0, w=file.w, h=file.h)
        if isinstance(page, list):
            with file.table(page):
                pass
        elif page:
            file.multi_cell(0, text="".join(page))
    return bytes(file.output())
