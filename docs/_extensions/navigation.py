"""The sidebar lists the pages that index.md links to, so that index.md stays plain Markdown.

Sphinx warns of a page that it leaves out.
"""

import re

from sphinx.application import Sphinx

_LINKED_PAGE = re.compile(r"\]\(([\w-]+)\.md[)#]")
_CONTENTS = """
```{{toctree}}
:hidden:
{pages}
```

```{{toctree}}
:caption: From the docstrings
:glob:
:maxdepth: 1
reference/*
```
"""


def add_contents(app: Sphinx, name: str, source: list[str]) -> None:
    if name == app.config.root_doc:
        pages = dict.fromkeys(_LINKED_PAGE.findall(source[0]))
        source[0] += _CONTENTS.format(pages="\n".join(pages))


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_contents)
