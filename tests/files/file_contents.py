import io


def text(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def saved(save):
    save(content := io.BytesIO())
    return content.getvalue()
