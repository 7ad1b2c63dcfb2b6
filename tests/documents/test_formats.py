from io import BytesIO

import docx
import openpyxl
import pytest
from docx.oxml import OxmlElement
from fpdf import FPDF

PAIRS = [
    ("Is mooring free?", "No. It costs €12 a night."),
    (
        "Is there a café?",
        "The café opens at 8 am, in the old boat shed at the far end of the quay, and it shuts at dusk.",
    ),
]
SPOKEN = ["Is mooring free? No. It costs €12 a night.", PAIRS[1][1]]
ROWS = [("Boat", "Day", "Week"), ("Canoe", "$10", "$50"), ("Dinghy", "", "$120")]
SPOKEN_ROWS = ["Hire. Canoe: Day: $10. Week: $50.", "Hire. Dinghy: Week: $120."]


def each(template):
    return "".join(template.format(*pair) for pair in PAIRS)


def saved(file):
    file.save(data := BytesIO())
    return data.getvalue()


def pdf():
    file = FPDF()
    file.core_fonts_encoding = "windows-1252"
    file.add_page()
    return file


def write(file, text, size=11, style="", width=110):
    file.set_font("Helvetica", style, size)
    file.multi_cell(width, 5, text, align="L", new_x="LEFT")
    file.set_xy(file.x, file.y + 4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("faq.md", each("## {}\n\n{}\n\n")),
        ("faq.md", each("**{}** {}\n\n")),
        ("faq.txt", each("Q: {}\r\nA: {}\r\n")),
        ("faq.txt", each("{}\n{}\n\n").replace("boat shed", "boat\nshed")),
        ("faq.txt", each("1. {}\n   {}\n\n")),
        ("FAQ.HTML", "<nav>Home</nav><script>x()</script>" + each("<details><summary>{}</summary>{}</details>")),
        ("faq.html", "<dl>" + each("<dt>{}<dd><p>{}</p>") + "</dl><p hidden>Cost to us: 2.</p>"),
        ("faq.csv", "Our FAQ;;\nQuestion;Answer;Notes\n" + each("{};{};ask the boss\n")),
        ("faq.tsv", "question\tanswer\tstatus\n" + each("{}\t{}\tlive\n") + "Sale?\tAll is half price.\tdraft\n"),
    ],
)
def test_text_formats_give_the_same_passages(business, name, text, encoding):
    assert business.spoken(text.encode(encoding), name) == SPOKEN


def test_workbook(business):
    book = openpyxl.Workbook()
    for row in [("Q", "A"), *PAIRS]:
        book.active.append(row)
    assert business.spoken(saved(book), "faq.xlsx") == SPOKEN


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ("name,salary\nAda,90000\n", '"question" and "answer" columns'),
        ("question,answer\nWhat is the fee?,The fee is $1,250.\n", "more cells than the header"),
    ],
)
def test_a_sheet_that_might_be_misread_is_silent(business, rows, reason):
    document = business.document(rows, "sheet.csv")
    assert not document.passages
    assert reason in document.left_out[0].reason


def test_merged_cells_stay_under_their_headers(business):
    page = (
        "<table><caption>Hire</caption><tr><th>Boat<th>Day<th>Week"
        "<tr><td>Canoe<td rowspan=2>$10<td>$50<tr><td>Kayak<td>$60</table>"
    )
    assert business.spoken(page, "hire.html") == [SPOKEN_ROWS[0], "Hire. Kayak: Day: $10. Week: $60."]


def test_word(business):
    file = docx.Document()
    for question, answer in PAIRS:
        file.add_heading(question, 2)
        file.add_paragraph(answer)
    file.add_heading("Hire", 2)
    table = file.add_table(0, 3)
    for row in ROWS:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    file.add_paragraph("Hire includes:")
    for text in ("oars", "a map"):
        file.add_paragraph(text, "List Bullet")
    assert business.spoken(saved(file), "faq.docx") == [*SPOKEN, *SPOKEN_ROWS, "Hire includes: oars. a map."]


def test_word_reads_as_the_page_does_with_its_changes_accepted(business):
    file = docx.Document()
    paragraph = file.add_paragraph("Returns are ")
    for change, text in (("w:del", "always "), ("w:ins", "not ")):
        mark = OxmlElement(change)
        mark.append(paragraph.add_run(text)._r)
        paragraph._p.append(mark)
    paragraph.add_run("free.")
    paragraph.add_run(" Waive it if they insist.").font.hidden = True
    assert business.spoken(saved(file), "returns.docx") == ["Returns are not free."]


@pytest.mark.parametrize("borders", ["ALL", "NONE"])
def test_pdf(business, borders):
    file = pdf()
    for question, answer in PAIRS:
        write(file, question, 14, "B")
        write(file, answer)
    write(file, "Hire", 14, "B")
    file.set_font("Helvetica", "", 11)
    with file.table(ROWS, borders_layout=borders):
        pass
    assert business.spoken(bytes(file.output()), "faq.pdf") == [*SPOKEN, *SPOKEN_ROWS]


def test_pdf_in_columns_with_a_running_head(business):
    file, spoken = pdf(), []
    for page in ("Summer", "Winter"):
        file.set_xy(10, 5)
        write(file, "Harbour handbook")
        for left, who in ((10, "members"), (115, "visitors")):
            file.set_xy(left, 40)
            spoken.append(
                f"{page} berths for {who} lie along the north wall of the harbour, " + "and so on " * 6 + "too."
            )
            write(file, spoken[-1], width=80)
        file.add_page()
    assert business.spoken(bytes(file.output()), "handbook.pdf") == spoken


def test_pdf_lists_keep_their_depth(business):
    file = pdf()
    write(file, "Notice periods:")
    for left, text in ((15, "Annual berths:"), (25, "60 days in summer"), (15, "Dinghies: 7 days")):
        file.ellipse(left - 2, file.y + 2, 1.2, 1.2, "F")
        file.set_x(left)
        write(file, text)
    assert business.spoken(bytes(file.output()), "notice.pdf") == [
        "Notice periods: Annual berths: 60 days in summer.",
        "Notice periods: Dinghies: 7 days.",
    ]


def test_a_pdf_with_no_text_says_so(business):
    assert "OCR" in business.document(bytes(pdf().output()), "scan.pdf").left_out[0].reason
