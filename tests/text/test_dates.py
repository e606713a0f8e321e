import pytest

from openkbd.text.dates import date_in_name, read_date

WRITTEN = {
    "2021-03-04": [
        *("2021-03-04T23:30:00-08:00", "2021/3/4", "20210304", "04-Mar-2021", "4-Mar-21"),
        *("March 4, 2021", "Thursday, 4th of March 2021", "Thu, 4 Mar 2021 23:30:00 -0800"),
        *("4. März 2021", "04.03.2021", "4. 3. 2021", "4.3.21", "le 4 mars 2021", "2021年3月4日"),
        *("4 de marzo de 2021", "Mar. 4\u20137, 2021", "4 MARCH 2021 at 10:00", "2021 March 4"),
    ],
    "2021-08-01": ["1er août 2021"],
    "1999-12-25": ["25/12/99", "12/25/1999"],
    "2021-05-05": ["05/05/2021"],
    "2021-03": ["March 2021", "2021-03", "marzo de 2021"],
    "2021": ["2021", "03/04/2021"],
    None: ["", "soon", "4 March", "2021-13-04", "Room 2021", "1.2.3.40", "{{date}}", "31.02.2021"],
}


@pytest.mark.parametrize("date", WRITTEN)
def test_only_what_is_certain_is_kept(date):
    assert {text: read_date(text) for text in WRITTEN[date]} == dict.fromkeys(WRITTEN[date], date)


def test_a_date_in_a_file_name():
    names = {
        **dict.fromkeys(("2021-03-04", "scan_20210304_1015", "Plan 04.03.2021"), "2021-03-04"),
        **dict.fromkeys(("budget-2021-03", "Minutes March 2021"), "2021-03"),
        **dict.fromkeys(("2021_speech", "Lee (2021) Tides"), "2021"),
        **dict.fromkeys(("tr-2021", "2003.11929", "v1.2.10", "2021-0034", "2021-03-04/a"), None),
    }
    assert {name: date_in_name(f"/docs/{name}.md".encode()) for name in names} == names
