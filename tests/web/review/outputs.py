"""Outputs to review, and a client of the app."""

from contextlib import contextmanager
from datetime import datetime, timedelta
from urllib.parse import quote

import pyarrow as pa
from lxml import html

from clinsts import NoteOptions, deduplicate
from clinsts.web.review.app import create_app
from tests.service.servers import Client, running

TOKEN = "s3cret"
ODD_ID = '"><img src=x>/?&#é 7'
LONG_CHART = 45


def note(patient, day):
    """Each day repeats three sentences, one of them respelt, and changes two. The second drops a drug."""
    return {
        "note_id": f"{patient}-{day}",
        "patient_id": patient,
        "note_time": datetime(2024, 3, 1, 21, 30) + timedelta(days=day),
        "note_type": "Progress",
        "text": f"SOCIAL HISTORY:\nShe lives with her sister. Her chart is called {patient[-1]}.\n\n"
        f"PAST MEDICAL HISTORY:\nHas a history of {'hypertension' if day else 'HTN'}.\n\n"
        f"MEDICATIONS:\n- digoxin {125 + day} mcg daily\n{'' if day else '- warfarin 5 mg daily'}\n\n"
        f"EXAM:\nThe skin over the knee is {'dry' if day % 2 else 'moist'} and warm.",
    }


def write_output(folder, patients=("long", ODD_ID, "p1", "p2", "p3"), **settings):
    rows = [note(patient, day) for patient in patients for day in range(LONG_CHART if patient == "long" else 3)]
    settings = {"level": "equivalent", "note_options": NoteOptions(time_zone="America/Chicago")} | settings
    deduplicate(pa.Table.from_pylist(rows), folder, **settings)


class Reviewer(Client):
    def page(self, path, status=200, **query):
        response = self.get(path, params=query)
        assert response.status_code == status, response.text
        return html.fromstring(response.text)

    def words(self, path, status=200, **query):
        return " ".join(self.page(path, status, **query).find(".//main").text_content().split())

    def sign_in(self, name):
        self.cookies.set("clinsts-reviewer", quote(name))

    def draw(self, queue="audit", size=5, **design):
        return self.ask("/samples", queue=queue, size=size, **design)["next"]

    def answer(self, item, reviewer, answer, comment=""):
        self.ask(item, reviewer=reviewer, answer=answer, comment=comment)


@contextmanager
def reviewing(folder, pairs=None):
    with running(create_app(folder, TOKEN, pairs)) as url, Reviewer(url) as client:
        client.page("/audit", token=TOKEN)
        yield client
