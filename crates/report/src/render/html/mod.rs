//! A [`Page`] as HTML, through the files in `templates/`. Every value in them is escaped, unless it
//! is marked as safe.

mod assets;
mod blocks;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Output, State, UndefinedBehavior, Value, context};

use super::printable_in_markup;
use crate::page::Page;

/// By name. The ending `.html` turns on escaping.
const TEMPLATES: [(&str, &str); 7] = [
    ("page.html", include_str!("templates/page.html")),
    ("pieces.html", include_str!("templates/pieces.html")),
    ("blocks.html", include_str!("templates/blocks.html")),
    ("plot.html", include_str!("templates/plot.html")),
    (
        "side-by-side.html",
        include_str!("templates/side-by-side.html"),
    ),
    ("tasks.html", include_str!("templates/tasks.html")),
    ("trials.html", include_str!("templates/trials.html")),
];

pub(crate) fn render(mut page: Page) -> String {
    let trials = page.trials.take().map(script_data);
    let values = context! {
        page => Value::from(Serde(&page)),
        style => assets::style(),
        theme_script => assets::THEME_SCRIPT,
        explorer_script => assets::explorer_script(),
        trials => trials,
    };
    environment()
        .and_then(|environment| environment.get_template("page.html")?.render(values))
        .expect("the built-in templates fit the values that they are given")
}

/// With every `<` escaped, no text in the JSON can close its element.
fn script_data(json: String) -> Value {
    Value::from_safe_string(json.replace('<', r"\u003c"))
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
    environment.add_filter("percent", percent);
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    Ok(environment)
}

/// A fraction, for a style.
fn percent(fraction: f64) -> String {
    format!("{:.1}%", fraction.clamp(0.0, 1.0) * 100.0)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page::Piece;
    use crate::page::plot::{Axis, Plot, Point, Unit};
    use crate::{Block, Cell, Document, Table};

    const FOREIGN: &str = "<b a=\"1\">'/&{{ x }}\u{1b}[31m\u{ffff}";
    const ESCAPED: &str = "&lt;b a=&quot;1&quot;&gt;'/&amp;{{ x }}\\u{1b}[31m\u{fffd}";

    fn document() -> Document {
        let mut table = Table::new([FOREIGN]).figures([FOREIGN]);
        table.start_titled_part(FOREIGN);
        table.row(
            [FOREIGN],
            [Cell::from(FOREIGN).linked_to(FOREIGN.to_owned())],
        );
        let mut document = Document::default();
        document.paragraph(FOREIGN);
        document.warning(FOREIGN);
        document.push(Block::Verbatim(FOREIGN.to_owned()));
        document.list(vec![FOREIGN.to_owned()]);
        document.section(FOREIGN, table);
        document
    }

    fn plot() -> Piece {
        let point = Point {
            description: FOREIGN.to_owned(),
            ..Point::default()
        };
        let plot = Plot {
            title: FOREIGN.to_owned(),
            x: Axis::around(FOREIGN, &[], Unit::Plain),
            y: Axis::around(FOREIGN, &[], Unit::Plain),
            points: vec![point],
            is_joined: true,
        };
        Piece::Plots(vec![plot.draw()])
    }

    #[test]
    fn foreign_text_stays_text_everywhere_on_a_page() {
        let mut page = Page {
            title: FOREIGN.to_owned(),
            about: FOREIGN.to_owned(),
            answer: vec![FOREIGN.to_owned()],
            trials: Some(r#"["</script>"]"#.to_owned()),
            ..Page::default()
        };
        page.note("note", document());
        let folded = Piece::folded(FOREIGN, vec![Piece::Blocks(document()), plot()]);
        page.section(
            FOREIGN,
            None,
            vec![Piece::Guide(FOREIGN.to_owned()), folded],
        );

        let html = render(page);
        assert!(html.contains(r#">["\u003c/script>"]</script>"#));
        assert!(html.matches(ESCAPED).count() > 30);
        assert!(!html.replace(ESCAPED, "").contains("[31m"));
    }
}
