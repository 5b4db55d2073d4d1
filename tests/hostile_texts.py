"""Texts that would be markup or code in HTML, XML, DOT or Mermaid, if they were not escaped."""

TITLES = [
    "<script>window.ran = 1</script>",
    '"><img src=x onerror="window.ran = 1">',
    "</title></text></svg> ]]> <!-- &amp; &#60;",
    'a"]; n0 -> n9 [label="b \\N \\l \\',
    'x"] --> y; click n0 call f() %% #35; end',
    "`**b**` _i_ $$x^2$$ fa:fa-car <br> {{7*7}}",
    "%%{init: {'theme': 'dark'}}%% a|b",
    "ẋ = x(f − f̄) 複製子 🐝",
    "the direction TB, ﬂ°°35¶ß",
]


def body(address):
    """Every way in which a body might run something, or fetch it from `address`."""
    return f"""
<script>window.ran = 1</script>
<img src="{address}/raw.png" onerror="window.ran = 1">
<iframe src="{address}/frame"></iframe><link rel="stylesheet" href="{address}/s.css">
<meta http-equiv="refresh" content="0;url={address}/moved"><style>body {{ display: none }}</style>

![a figure]({address}/figure.png) ![<b>local</b>](figure.png) [![badge]({address}/b.svg)]({address})

[script](javascript:window.ran=1) [entity](&#106;avascript:window.ran=1) <javascript:window.ran=1>
[data](data:text/html,x) [file](file:///nowhere) [bare]({address.removeprefix("http:")}/bare)
[up](../../outside.html) [quoted]({address}/"onmouseover="window.ran=1 'a" onclick="b')

```"><script>window.ran=1</script>
</code></pre><script>window.ran = 1</script>
```

$<script>window.ran = 1</script>$

$$ <img src="{address}/tex.png"> $$

| left | right |
|:-----|------:|
| {"wide" * 60} | <b>2</b> |

{"unbroken" * 80}
"""
