from datetime import date, datetime, time, timedelta

import pyarrow as pa
import pytest

from clinsts.errors import ClinstsError

HEADER = "note_id;patient_id;note_time;text\n"


def notes(times):
    return pa.table(
        {"note_id": ["n"] * len(times), "patient_id": ["p"] * len(times), "note_time": times}
    ).append_column("text", [["x"] * len(times)])


@pytest.fixture
def times(read):
    return lambda values, **options: read(notes(values), **options).notes["note_time"].to_pylist()


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-25 14:30",
        " 2024-03-25T14:30:00.0000000 ",
        "2024-03-25T14:30:00Z",
        "2024-03-25T09:30:00-05:00",
        "2024-03-25 16:30:00 +0200",
        "2024-03-25 14:30:00 UTC",
        "2024-03-25 10:30 EDT",
        "2024-03-25 16:30 GMT+2",
        "2024/3/25 2:30 PM",
        "2024-03-25-14.30.00.000000",
        "3/25/2024 2:30:00\u202fPM",
        "3/25/24 14:30",
        "20240325093000-0500",
        "202403251630+0200",
        "20240325143000.0000+0000",
        "25/03/2024, 14:30",
        "25.03.2024 14.30",
        "25-03-2024 14:30",
        "14:30 25/03/2024",
        "March 25, 2024 at 2:30 pm",
        "Mar 25 2024  2:30PM",
        "25-MAR-24 02.30.00.000000 PM",
        "25MAR2024:14:30:00",
        "Mon, 25 Mar 2024 14:30:00 GMT",
        "Mon Mar 25 2024 15:30:00 GMT+0100 (Central European Standard Time)",
        "20240325T143000",
        "202403251430",
        20240325143000,
        1711377000,
        1711377000000,
    ],
)
def test_spellings_of_one_time(spelling, times):
    assert times([spelling]) == [datetime(2024, 3, 25, 14, 30)]


@pytest.mark.parametrize(
    "spelling",
    [
        "14:30",
        "March 2024",
        "25 March",
        "2024",
        "45376.6",
        "2024-25-03",
        "24-03-25",
        "032524 14:30",
        "2024-03-25 9:00 IST",
    ],
)
def test_what_would_need_a_guess_is_refused(spelling, times):
    with pytest.raises(ClinstsError, match="row 2: the time"):
        times(["2024-03-01", spelling])


def test_typed_times(times):
    assert times(pa.array([1711377000_000000_999], pa.timestamp("ns", "Asia/Tokyo"))) == [datetime(2024, 3, 25, 14, 30)]


@pytest.mark.parametrize(("proof", "expected"), [("25/03/2024", (2, 1)), ("03/25/2024", (1, 2))])
def test_one_date_anywhere_settles_the_order_for_every_file(proof, expected, read, save, tmp_path):
    save("a.csv", HEADER + "1;p;01/02/2024;x\n")
    save("b.csv", HEADER + "2;p;01/02/2024;x\n" * 9000 + f"3;p;{proof};x\n")
    found = set(read(tmp_path).notes["note_time"].to_pylist())
    assert found == {datetime(2024, *expected), datetime(2024, 3, 25)}


def test_an_ambiguous_order_needs_the_flag(times):
    with pytest.raises(ClinstsError, match=r"01/02/2024 \(the table, row 2\) is ambiguous.*--date-order"):
        times(["03/03/2024", "01/02/2024"], skip_bad_rows=True)
    assert times(["01/02/2024"], date_order="day-first") == [datetime(2024, 2, 1)]
    assert times(["01/02/69", "01/02/68"], date_order="month-first") == [datetime(1969, 1, 2), datetime(2068, 1, 2)]


def test_a_short_year_may_come_first(times):
    with pytest.raises(ClinstsError, match=r"23/12/01 .* ambiguous.*--date-order year-first"):
        times(["23/12/01", "24/01/05"])
    assert times(["24/01/05", "24-01-06"], date_order="year-first") == [datetime(2024, 1, 5), datetime(2024, 1, 6)]
    assert times(["24/01/05"], date_order="day-first") == [datetime(2005, 1, 24)]
    assert times(["24/01/05", "25/12/99"])[0] == datetime(2005, 1, 24)


def dated(**columns):
    return pa.table({"note_id": ["n"], "patient_id": ["p"], "text": ["x"], **{k: [v] for k, v in columns.items()}})


@pytest.mark.parametrize(
    "clock",
    [
        *("09:30", "9:30:00 AM", "0930", "093000", 930, "9.30", "09h30", time(9, 30), timedelta(hours=9.5)),
        *("1899-12-30 09:30:00", "1900-01-01T09:30:00.000", datetime(1899, 12, 30, 9, 30), datetime(1970, 1, 1, 9, 30)),
        *("12/30/1899 9:30 AM", "1/0/1900 9:30", "2024-03-25 09:30", "14:30Z"),
        *("0 days 09:30:00", "1904-01-01 09:30", "1840-12-31 09:30"),
    ],
)
@pytest.mark.parametrize("day", ["3/25/2024", date(2024, 3, 25), "2024-03-25 00:00:00.000"])
def test_a_date_and_a_time_of_day_in_two_columns(day, clock, read):
    notes = read(dated(note_date=day, note_time=clock), time_zone="Etc/GMT+5").notes
    assert notes["note_time"].to_pylist() == [datetime(2024, 3, 25, 14, 30)]


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (("note_date", "time"), {}),
        (("date", "time"), {}),
        (("service_date", "note_time"), {}),
        (("note_date", "note_tm"), {}),
        (("CONTACT_DATE", "CONTACT_TIME"), {}),
        (("svc_date", "svc_time"), {"time_column": "svc_date"}),
        (("svc_date", "svc_time"), {"time_column": "svc_time"}),
        (("date", "time"), {"date_column": "date"}),
        (("day", "at"), {"date_column": "day", "time_column": "at"}),
    ],
)
def test_which_columns_go_together(names, options, read):
    notes = read(dated(**dict(zip(names, ("2024-03-25", "18:00"), strict=True))), **options).notes
    assert notes["note_time"].to_pylist() == [datetime(2024, 3, 25, 18)]


@pytest.mark.parametrize("spent", ["45", "30 min", "evening"])
def test_a_column_named_time_that_holds_none(spent, read):
    assert read(dated(note_date="2024-03-25", time=spent)).notes["note_time"].to_pylist() == [datetime(2024, 3, 25)]


def test_a_time_of_day_that_is_not_used_is_pointed_out(read, caplog):
    read(dated(note_date="2024-03-25", entry_time="18:00", storetime="2024-03-26 10:00", wait_time="130"))
    assert "If entry_time is their time of day" in caplog.text and len(caplog.records) == 1


@pytest.mark.parametrize(
    ("day", "clock"), [(None, "18:00"), ("soon", "18:00"), ("2024-03-25", "25:61"), ("2024-03-25", "9")]
)
def test_half_a_time_is_a_bad_row(day, clock, read):
    with pytest.raises(ClinstsError, match="row 1: the time"):
        read(dated(note_date=day, time=clock))


def test_orders_are_never_mixed(times):
    with pytest.raises(ClinstsError, match=r"day comes first in 25/03/2024 .* month in 03/25/2024"):
        times(["25/03/2024", "01/02/2024", "03/25/2024"], skip_bad_rows=True)
    with pytest.raises(ClinstsError, match="is not month-first"):
        times(["25/03/2024"], date_order="month-first")
    with pytest.raises(ClinstsError, match=r"row 301: .*--date-order"):
        times(["2024-03-01"] * 300 + ["01/02/2024"])


def test_the_time_zone_applies_to_times_that_state_none(times, caplog):
    mixed = ["2024-07-01 12:00", "2024-07-01T12:00Z", "2024-11-03 01:30", "2024-03-10 02:30"]
    assert [at.hour for at in times(mixed, time_zone="America/New_York")] == [16, 12, 5, 7]
    assert not caplog.text
    assert [at.hour for at in times(mixed)] == [12, 12, 1, 2]
    assert "--time-zone" in caplog.text


@pytest.mark.parametrize("option", ["time_zone", "date_order"])
def test_an_unknown_setting_is_refused(option, times):
    with pytest.raises(ClinstsError, match="Mars is unknown"):
        times(["2024-03-01"], **{option: "Mars"})
