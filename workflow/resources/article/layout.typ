// How the article looks. The files beside this one have its words.

#let ink = rgb("#0b4f7c")
#let quiet = luma(85)
// Each status has a weight or a slant as well as a colour, for printing in grey.
#let styles = (
  reproduced: (fill: rgb("#00684a"), weight: "bold"),
  explained: (fill: ink, style: "italic"),
)
#let judged(status, body) = text(..styles.at(status, default: (:)), body)

// A figure of the paper preset, with the command that remakes it.
#let plot(name, width: 100%) = stack(
  spacing: 3pt,
  image(name + ".pdf", width: width),
  align(left, text(6.5pt, quiet, raw("./run " + name + " --config preset=paper"))),
)

#let ruled(columns, align, header, ..cells) = {
  set text(8.5pt, number-width: "tabular")
  set par(justify: false, leading: 0.45em)
  table(
    columns: columns,
    align: align,
    stroke: none,
    inset: (x: 4.5pt, y: 2.4pt),
    table.hline(stroke: 0.7pt),
    table.header(..header),
    table.hline(stroke: 0.4pt),
    ..cells,
    table.hline(stroke: 0.7pt),
  )
}

#let article(title: "", authors: "", version: "", date: "", abstract: [], body) = {
  set document(title: title, author: authors, date: none, keywords: sys.inputs.edition)
  set page(paper: "a4", margin: (x: 2.5cm, y: 2.6cm), numbering: "1")
  set text(11pt, font: "Libertinus Serif", lang: "en", region: "gb")
  set par(justify: true, leading: 0.62em, spacing: 0.95em)
  set heading(numbering: "1.1")
  set math.equation(numbering: "(1)")
  show heading: set text(ink)
  show heading.where(level: 1): set text(13.5pt)
  show heading.where(level: 2): set text(11.5pt)
  show heading: set block(above: 1.4em, below: 0.7em)
  show raw: set text(0.95em)
  show link: set text(ink)
  set figure(placement: auto, gap: 0.7em)
  show figure.where(kind: table): set figure.caption(position: top)
  show figure.caption: it => block(width: 100%, align(left, text(9pt, [
    *#it.supplement #context it.counter.display(it.numbering).* #it.body
  ])))
  show bibliography: set text(8.5pt)

  text(9pt, quiet, smallcaps[Replication · Machine learning])
  block(par(justify: false, text(17pt, ink, weight: "bold", title)))
  block[#authors \ #text(9pt, quiet)[Typeset by stretchnet #version from its records of up to #date.]]
  block(fill: luma(245), inset: 10pt, text(10pt)[*Abstract.* #abstract])
  body
  block(breakable: false, bibliography("references.yaml", title: [References], style: "ieee"))
}
