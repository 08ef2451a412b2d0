//! `schema import` on StreamBase files.

use crate::harness::{Run, Scratch, as_people_save, assert_has, canonical};

fn interface(content: &str) -> String {
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<application>\n{content}\n</application>\n"
    )
}

fn named(schemas: &str) -> String {
    format!("<named-schemas>{schemas}</named-schemas>")
}

fn schema(name: &str, parts: &[&str]) -> String {
    format!("<schema name=\"{name}\">{}</schema>\n", parts.concat())
}

fn field(name: &str, ty: &str) -> String {
    format!("<field name=\"{name}\" type=\"{ty}\"/>")
}

fn reference(name: &str, schema: &str) -> String {
    format!("<field name=\"{name}\" type=\"tuple\" value=\"{schema}\"/>")
}

fn parent(name: &str) -> String {
    format!("<parent-schemas><parent-schema name=\"{name}\"/></parent-schemas>")
}

fn import(schemas: &[String]) -> Run {
    Scratch::new().pipe("schema import -", interface(&named(&schemas.concat())))
}

#[test]
fn every_type_is_optional_and_has_its_counterpart() {
    let fields = ["bool", "int", "long", "double", "string", "blob", "timestamp"]
        .map(|ty| field(&ty[..3], ty));
    let lists = r#"<field name="two words" type="list">
        <element-type type="list"><element-type type="int"/></element-type></field>"#;
    let text = import(&[schema("All", &[&fields.concat(), lists]), schema("Empty", &[])]).text();
    assert_eq!(
        canonical(&text, "All"),
        "tuple All{boo:bool?,int:i32?,lon:i64?,dou:f64?,str:string?,blo:bytes?,tim:timestamp<ms>?,\
         \"two words\":list<list<i32?>?>?}"
    );
    assert_eq!(canonical(&text, "Empty"), "tuple Empty{}");
}

#[test]
fn inline_tuples_are_named_after_their_declaring_owner() {
    let legs = r#"<field name="legs" type="list"><element-type type="tuple"><schema>
        <field name="at" type="tuple"><schema><field name="x" type="int"/></schema></field>
        </schema></element-type></field>"#;
    let text = import(&[schema("Child", &[&parent("Trip")]), schema("Trip", &[legs])]).text();
    assert_eq!(
        canonical(&text, "Child"),
        "tuple Child{legs:list<Trip.legs?>?}\ntuple Trip.legs{at:Trip.legs.at?}\ntuple Trip.legs.at{x:i32?}"
    );
}

#[test]
fn parents_expand_in_place_and_equal_fields_merge() {
    let text = import(&[
        schema(
            "C",
            &[
                &field("a", "int"),
                &parent("B"),
                &field("z", "int"),
                &parent("A"),
                &field("b", "long"),
            ],
        ),
        schema("B", &[&parent("A"), &field("b", "long")]),
        schema("A", &[&field("k", "string"), &field("a", "int")]),
    ])
    .text();
    assert_eq!(canonical(&text, "C"), "tuple C{a:i32?,k:string?,b:i64?,z:i32?}");
}

#[test]
fn each_refused_schema_is_named_and_the_rest_are_printed() {
    let run = import(&[
        schema("Good", &[&field("a", "int")]),
        schema("Clash", &[&parent("Good"), &field("a", "long")]),
        schema("Captures", &[&field("rest", "capture")]),
        schema("Calls", &[&field("f", "function")]),
        schema("User", &[&reference("c", "Captures")]),
        schema("Heir", &[&parent("Calls")]),
        schema("Loop", &[&parent("Loop")]),
        schema("Lost", &[&reference("r", "Nowhere")]),
        schema("Odd", &[&field("a", "quad")]),
        schema("date", &[]),
        schema("A {} tuple B", &[]),
        schema("Broken", &[&field("a&#10;b", "int")]),
    ]);
    let text = run.ends(
        2,
        &[
            "-:4: cannot import `Clash`: one field has two types: `a: i32?` and `a: i64?`",
            "`Captures`: field `rest`: a `capture` field has no counterpart",
            "`Calls`: field `f`: a `function` field",
            "`User`: it needs `Captures`: field `rest`",
            "`Heir`: parent `Calls`: field `f`",
            "`Loop`: parent `Loop`: it is its own parent",
            "`Lost`: field `r`: unknown schema `Nowhere`",
            "`Odd`: field `a`: unknown type `quad`",
            "cannot import `date`",
            "`A {} tuple B`: a type's name must be",
            "`Broken`: the name `a\\nb`",
        ],
    );
    assert_eq!(text, "tuple Good {\n    a: i32?,\n}\n");
}

#[test]
fn an_inline_schema_with_only_a_name_is_not_taken_for_an_empty_one() {
    let bare = r#"<field name="o" type="tuple"><schema name="Other"/></field>"#;
    assert_eq!(import(&[schema("Quote", &[bare])]).ends(2, &["`Other` has no fields"]), "");
}

#[test]
fn streams_are_imported_and_tables_are_not() {
    let application = r#"<modify><add>
        <named-schemas><schema name="Tick"><field name="p" type="double"/></schema></named-schemas>
        <table-schemas><table-schema name="T"><schema><field name="k" type="int"/></schema>
            <primary-index><field name="k"/></primary-index></table-schema></table-schemas>
        <stream name="In" schema="Tick"/>
        <stream name="out:Map 1"><schema><field name="t" type="tuple" value="Tick"/></schema></stream>
        <output-stream name="Pulse"><schema/></output-stream>
        <output-stream name="Derived"/>
    </add></modify>"#;
    assert_eq!(
        Scratch::new().pipe("schema import -", application).text(),
        "tuple Tick {\n    p: f64?,\n}\n\ntuple stream.out_Map_1 {\n    t: Tick?,\n}\n\ntuple stream.Pulse {}\n"
    );
}

#[test]
fn imports_resolve_by_file_and_by_package_and_keep_declared_names() {
    let file = |imports: &str, schemas: &[String]| {
        interface(&format!("{imports}{}", named(&schemas.concat())))
    };
    let one = |name: &str, ty: &str| schema(name, &[&field("v", ty)]);
    let imports = r#"<import from="Side.sbint" prefix="p_" postfix="_q"/>
        <import from="com.acme.Base" item="Money" alias="Cash"/>
        <import from="com.acme.Base"><item name="Deep"/><item name="Own"/></import>
        <import from="com.acme.Gone" prefix="gone_"/>"#;
    let uses = [
        reference("a", "p_Near_q"),
        reference("b", "Cash"),
        reference("c", "Deep"),
        reference("d", "Own"),
    ];
    let main = [
        schema("Main", &[&uses.concat()]),
        one("Own", "bool"),
        schema("Hidden", &[&reference("h", "Unlisted")]),
        schema("Needy", &[&parent("gone_X")]),
    ];
    let base = [one("Money", "long"), one("Unlisted", "int"), one("Own", "blob")];
    let scratch = Scratch::new();
    scratch
        .write("my root/com/acme/app/Main.sbapp", file(imports, &main))
        .write(
            "my root/com/acme/app/Side.sbint",
            file(r#"<import from="Main.sbapp"/>"#, &[one("Near", "int")]),
        )
        .write("my root/com/acme/Base.sbapp", file(r#"<import from="lib.More"/>"#, &base))
        .write("my root/lib/More.sbint", file("", &[one("Deep", "double")]))
        .write("lib/More.sbint", file("", &[one("Deep", "string")]));
    let text = scratch.run("schema import 'my root/com/acme/app/Main.sbapp'").ends(
        2,
        &[
            "`Hidden`: field `h`: unknown schema `Unlisted`\n",
            "`Needy`: parent: unknown schema `gone_X`; the import `com.acme.Gone` was not found",
        ],
    );
    assert_eq!(
        canonical(&text, "Main"),
        "tuple Main{a:Near?,b:Money?,c:Deep?,d:Own?}\ntuple Deep{v:f64?}\ntuple Money{v:i64?}\n\
         tuple Near{v:i32?}\ntuple Own{v:bool?}"
    );
}

#[test]
fn several_files_share_equal_schemas_and_refuse_a_second_meaning() {
    let file = |ty| {
        let schemas = [
            schema("Same", &[&field("a", "int")]),
            schema("Inner", &[&field("a", ty)]),
            schema("Outer", &[&reference("i", "Inner")]),
        ];
        interface(&named(&schemas.concat()))
    };
    let scratch = Scratch::new();
    scratch.write("a.sbint", file("int")).write("b.sbint", file("long"));
    let run = scratch.run("schema import a.sbint b.sbint ./a.sbint");
    let text = run.ends(
        2,
        &[
            "b.sbint:4: cannot import `Inner`: a.sbint:4 declares another",
            "`Outer`: it needs `Inner`",
        ],
    );
    assert_eq!(run.stderr.lines().count(), 2);
    assert_eq!(text, scratch.run("schema import a.sbint").text());
}

#[test]
fn a_clash_refuses_every_link_of_the_chain_that_leads_to_it() {
    let chain = |ty| {
        let link = |n: u32| schema(&format!("S{n}"), &[&reference("a", &format!("S{}", n + 1))]);
        (0..5000).map(link).collect::<String>() + &schema("S5000", &[&field("a", ty)])
    };
    let scratch = Scratch::new();
    scratch.write("a.sbint", interface(&named(&chain("int"))));
    scratch.write("b.sbint", interface(&named(&chain("long"))));
    let run = scratch.run("schema import a.sbint b.sbint");
    assert_eq!(run.ends(2, &[]).matches("tuple ").count(), 5001);
    assert_eq!(run.stderr.matches("it needs `S5000`: a.sbint:5003 declares another").count(), 5000);
}

#[test]
fn two_inline_tuples_with_one_name_are_refused() {
    let inline = |name, ty| {
        format!("<field name='{name}' type='tuple'><schema>{}</schema></field>", field("x", ty))
    };
    let run = import(&[schema("A", &[&inline("a b", "int"), &inline("a-b", "long")])]);
    assert_eq!(run.ends(2, &["`A`: it needs `A.a_b`: -:3 declares another type"]), "");
}

#[test]
fn descriptions_become_doc_comments_whatever_their_bytes() {
    let xml = |declaration: &str| {
        let body = b"<application><named-schemas>\
            <schema name='A' description='One &amp; &quot;two&quot;&#13;&#10;three'>\
            <field name='a' type='int' description='caf\xe9'/></schema></named-schemas></application>";
        [declaration.as_bytes(), body].concat()
    };
    let scratch = Scratch::new();
    assert_eq!(
        scratch.pipe("schema import -", xml("")).text(),
        "/// One & \"two\"\n/// three\ntuple A {\n    /// caf\u{fffd}\n    a: i32?,\n}\n"
    );
    let latin = xml("<?xml version='1.0' encoding='ISO-8859-1'?>");
    assert_has(&scratch.pipe("schema import -", latin).text(), &["/// café\n"]);

    let in_name = b"<application><named-schemas><schema name='A'><field name='\xe9' type='int'/>\
        </schema></named-schemas></application>";
    scratch.pipe("schema import -", in_name).ends(2, &["bytes that are not text"]);
}

#[test]
fn files_as_people_save_them_give_the_same_text() {
    let clean = interface(&named(&schema("A", &[&field("größe", "int")])));
    let scratch = Scratch::new();
    for (form, bytes) in as_people_save(&clean) {
        let text = scratch.pipe("schema import -", bytes).text();
        assert_eq!(text, "tuple A {\n    \"größe\": i32?,\n}\n", "{form}");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let scratch = Scratch::new();
    scratch
        .write("cut.sbint", "<application>\n<named-schemas>\n</application>")
        .write("pom.xml", "<project/>")
        .write("entities.sbint", "<!DOCTYPE a [<!ENTITY b 'c'>]><application/>")
        .write("empty.sbint", "")
        .write("notes.txt", "hello\n");
    scratch
        .run("schema import cut.sbint pom.xml entities.sbint empty.sbint notes.txt absent.sbint")
        .ends(
            2,
            &[
                "cut.sbint: the XML is not well-formed",
                "3:1",
                "pom.xml: expected StreamBase XML",
                "entities.sbint: expected StreamBase XML, found a `<!DOCTYPE>`",
                "empty.sbint: the file is empty",
                "notes.txt: expected StreamBase XML (.sbint, .sbapp), an Avro schema (.avsc) or a .proto",
                "absent.sbint: no such file",
            ],
        );
}

#[test]
fn deep_xml_is_refused_without_overflowing_the_stack() {
    let levels = 100_000;
    let lists = format!(
        "<field name='a' type='list'>{}{}</field>",
        "<element-type type='list'>".repeat(levels),
        "</element-type>".repeat(levels)
    );
    let tuples = "<field name='a' type='tuple'><schema>".repeat(levels)
        + &"</schema></field>".repeat(levels);
    let run =
        import(&[schema("Lists", &[&lists]), schema("Tuples", &[&tuples]), schema("Flat", &[])]);
    let text =
        run.ends(2, &["`Lists`: field `a`: tuples and lists are nested", "cannot import `Tuples`"]);
    assert_eq!(text, "tuple Flat {}\n");
}

#[test]
fn ladders_and_chains_of_parents_expand_once() {
    let rung = |n: usize| {
        let above = parent(&format!("S{}", n + 1));
        schema(&format!("S{n}"), &[&above, &above])
    };
    let mut schemas: Vec<_> = (0..20_000).map(rung).collect();
    schemas.push(schema("S20000", &[&field("a", "int")]));
    let text = import(&schemas).text();
    assert_eq!(text.matches("    a: i32?,\n").count(), 20_001);
}

#[test]
fn parents_that_multiply_their_text_are_stopped() {
    let wordy = format!("<field name='a' type='int' description='{}'/>", "x".repeat(1 << 20));
    let mut schemas = vec![schema("Base", &[&wordy])];
    schemas.push(schema("Greedy", &[&parent("Base").repeat(100)]));
    import(&schemas).ends(2, &["`Greedy`: parents expand to more than 32 MiB"]);
}

#[test]
fn an_import_with_an_item_brings_that_schema_alone() {
    let library = |price, cost| {
        let schemas = [("Price", price), ("Cost", cost)];
        interface(&named(&schemas.map(|(name, ty)| schema(name, &[&field("v", ty)])).concat()))
    };
    let scratch = Scratch::new();
    scratch.write("a.sbint", library("int", "string")).write("b.sbint", library("bool", "long"));
    let order = |imports: &str, name| {
        let order = named(&schema("Order", &[&reference("c", name)]));
        scratch.write("app.sbint", interface(&(imports.to_owned() + &order)));
        scratch.run("schema import app.sbint")
    };
    let price = "tuple Order{c:Price?}\ntuple Price{v:i32?}";
    for alias in ["Cost", "Amount", "Price"] {
        let import = format!(r#"<import from="a.sbint" item="Price" alias="{alias}"/>"#);
        assert_eq!(canonical(&order(&import, alias).text(), "Order"), price);
    }
    let both = r#"<import from="a.sbint" item="Price"/><import from="b.sbint" item="Cost"/>"#;
    assert_has(&canonical(&order(both, "Cost").text(), "Order"), &["tuple Cost{v:i64?}"]);
    order(r#"<import from="a.sbint" item="Price"/>"#, "Cost").ends(2, &["unknown schema `Cost`"]);
}

#[test]
fn a_schema_beside_its_stream_is_imported_as_one_inside_it() {
    let import = |content: &str| {
        Scratch::new().pipe("schema import -", format!("<modify><add>{content}</add></modify>"))
    };
    let fields =
        r#"<field name="at" type="tuple"><schema><field name="n" type="int"/></schema></field>"#;
    let beside = schema("schema:In", &[fields]);
    let text = import(&format!(
        r#"<stream name="In" schema="schema:In"/>{beside}<output-stream name="Out" schema="schema:In"/>"#
    ));
    let inside = import(&format!(
        r#"<stream name="In"><schema>{fields}</schema></stream>
           <output-stream name="Out"><schema>{fields}</schema></output-stream>"#
    ));
    let text = text.text();
    assert_has(&text, &["tuple stream.In {", "tuple stream.Out.at {"]);
    assert_eq!(text, inside.text());

    let stream = r#"<stream name="In" schema="schema:In"/>"#;
    import(stream).ends(2, &["`stream.In`: unknown schema `schema:In`"]);
    import(&format!("{beside}{beside}{stream}")).ends(2, &["more than one schema `schema:In`"]);
    import(&beside).ends(0, &["`schema:In` is no named schema and no stream has it"]);
}

#[test]
fn the_output_replaces_no_file_that_was_read() {
    let scratch = Scratch::new();
    let files = [
        ("app.sbint", interface(r#"<import from="lib.sbint"/>"#)),
        ("lib.sbint", interface(r#"<import from="deep.sbint"/>"#)),
        ("deep.sbint", "not even XML".to_owned()),
        ("r.avsc", r#"{"type":"record","name":"R","fields":[]}"#.to_owned()),
    ];
    for (name, content) in &files {
        scratch.write(name, content);
    }
    for (name, content) in &files {
        let line = format!("schema import app.sbint r.avsc -o schemas/../{name}");
        scratch.run(&line).ends(2, &["-o would replace"]);
        assert_eq!(&scratch.text(name), content);
    }
}
