//! Documents as HTML, through the files in `templates/`. Every value in them is escaped, unless it
//! is marked as safe.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Output, State, UndefinedBehavior, Value, context};
use serde::Serialize;

use super::printable_in_markup;
use crate::document::{Block, Cell, ColumnKind, Document, Table};

const STYLE: &str = include_str!("../page/style.css");
const SCRIPT: &str = include_str!("../page/script.js");

/// By name. The ending `.html` turns on escaping.
const TEMPLATES: [(&str, &str); 4] = [
    ("blocks.html", include_str!("templates/blocks.html")),
    ("document.html", include_str!("templates/document.html")),
    ("explorer.html", include_str!("templates/explorer.html")),
    ("report.html", include_str!("templates/report.html")),
];

/// What the report of a run is made of.
pub(crate) struct ReportPage<'a> {
    pub(crate) run: &'a str,
    /// Stands above the explorer.
    pub(crate) head: Document,
    /// Stands below it.
    pub(crate) details: Document,
    /// The JSON that the script explores.
    pub(crate) data: String,
}

/// A [`Block`], as `blocks.html` reads it.
#[derive(Serialize)]
#[serde(tag = "kind", content = "content", rename_all = "snake_case")]
enum BlockView<'a> {
    Heading(&'a str),
    Paragraph(&'a str),
    Warning(&'a str),
    Verbatim(&'a str),
    List(&'a [String]),
    Table(TableView<'a>),
}

#[derive(Serialize)]
struct TableView<'a> {
    columns: Vec<ColumnView<'a>>,
    rows: Vec<Vec<String>>,
}

#[derive(Serialize)]
struct ColumnView<'a> {
    title: &'a str,
    is_figure: bool,
}

pub(super) fn render(document: &Document) -> String {
    fill("document.html", context! { blocks => blocks(document) })
}

pub(crate) fn render_report(page: ReportPage<'_>) -> String {
    let values = context! {
        run => page.run,
        head => blocks(&page.head),
        details => blocks(&page.details),
        data => script_data(page.data),
        script => SCRIPT,
    };
    fill("report.html", values)
}

/// With every `<` escaped, no text in the JSON can close its element.
fn script_data(json: String) -> Value {
    Value::from_safe_string(json.replace('<', r"\u003c"))
}

fn fill(template: &str, values: Value) -> String {
    environment()
        .and_then(|environment| environment.get_template(template)?.render(values))
        .expect("the built-in templates fit the values that they are given")
}

fn environment() -> Result<Environment<'static>, minijinja::Error> {
    // A line that holds only a tag such as `{% if %}` leaves nothing in the page.
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build()?;

    let mut environment = Environment::new();
    environment.set_syntax(syntax);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_formatter(write_escaped);
    environment.add_global("style", STYLE);
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    Ok(environment)
}

/// minijinja's own escaping lets control characters through, and also rewrites `/` and `'`.
fn write_escaped(
    output: &mut Output<'_>,
    _state: &mut State<'_, '_>,
    value: &Value,
) -> Result<(), minijinja::Error> {
    if value.is_safe() {
        write!(output, "{value}")?;
    } else {
        output.write_str(&escape(&value.to_string()))?;
    }
    Ok(())
}

/// For text, and for attributes in double quotes.
fn escape(text: &str) -> String {
    printable_in_markup(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

fn blocks(document: &Document) -> Value {
    let views: Vec<_> = document.blocks.iter().map(BlockView::of).collect();
    Value::from(Serde(views))
}

impl<'a> BlockView<'a> {
    fn of(block: &'a Block) -> Self {
        match block {
            Block::Heading(text) => Self::Heading(text),
            Block::Paragraph(text) => Self::Paragraph(text),
            Block::Warning(text) => Self::Warning(text),
            Block::Verbatim(text) => Self::Verbatim(text),
            Block::List(items) => Self::List(items),
            Block::Table(table) => Self::Table(TableView::of(table)),
        }
    }
}

impl<'a> TableView<'a> {
    fn of(table: &'a Table) -> Self {
        let columns = table.columns.iter().map(|column| ColumnView {
            title: &column.title,
            is_figure: column.kind == ColumnKind::Figure,
        });
        let rows = table
            .rows_without_repeated_labels()
            .map(|row| row.iter().map(Cell::joined).collect());
        Self {
            columns: columns.collect(),
            rows: rows.collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FOREIGN: &str = "<b a=\"1\">'/&{{ x }}\u{1b}[31m\u{ffff}";
    const ESCAPED: &str = "&lt;b a=&quot;1&quot;&gt;'/&amp;{{ x }}\\u{1b}[31m\u{fffd}";

    #[test]
    fn foreign_text_stays_text_in_every_block() {
        let mut table = Table::new([FOREIGN]).figures(["n"]);
        table.row([FOREIGN], [1.into()]);
        table.row([FOREIGN], [2.into()]);
        let mut document = Document::default();
        document.paragraph(FOREIGN);
        document.warning(FOREIGN);
        document.push(Block::Verbatim(FOREIGN.to_owned()));
        document.list(vec![FOREIGN.to_owned()]);
        document.section(FOREIGN, table);

        let expected = r#"<main>
<p>TEXT</p>
<p class="warning">TEXT</p>
<pre>TEXT</pre>
<ul>
<li>TEXT</li>
</ul>
<h2>TEXT</h2>
<div class="card" tabindex="0"><table>
<thead><tr><th>TEXT</th><th class="figure">n</th></tr>
</thead>
<tbody>
<tr><td>TEXT</td><td class="figure">1</td></tr>
<tr><td></td><td class="figure">2</td></tr>
</tbody></table></div>
</main>
</body>
</html>
"#;
        let page = render(&document).replace(ESCAPED, "TEXT");
        assert!(page.ends_with(expected), "{page}");
    }

    #[test]
    fn neither_the_name_of_a_run_nor_its_data_can_close_an_element() {
        let page = render_report(ReportPage {
            run: FOREIGN,
            head: Document::default(),
            details: Document::default(),
            data: r#"["</script>"]"#.to_owned(),
        });
        assert!(page.contains(&format!("<title>{ESCAPED} · repeval</title>")));
        assert!(page.contains(&format!("<h1>{ESCAPED}</h1>")));
        assert!(page.contains(r#">["\u003c/script>"]</script>"#));
    }
}
