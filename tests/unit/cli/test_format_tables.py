from specproof.cli.commands.report import MATRIX_RENDERERS
from specproof.cli.findings_writer import FINDINGS_RENDERERS
from specproof.reporters import findings, matrix


# covers: output#AC-6
def test_every_format_has_renderer():
    assert list(FINDINGS_RENDERERS) == list(findings.FORMATS)
    assert list(MATRIX_RENDERERS) == list(matrix.FORMATS)
