from cutis.cli import app

app(prog_name="cutis")
