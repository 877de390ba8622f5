//! Lexical scopes: the names of types, and of the fields that a path can start with.

use super::attributes::{Attribute, AttributeContent, Attributes};
use super::notes::Notes;
use super::syntax::{
    Declarator, DottedName, Specifier, SpecifierForm, Statement, is_keyword, is_reserved,
};
use super::wording::Wording;
use crate::Scope;
use crate::diagnostic::{At, Outcome};
use crate::lower::{PathOrigin, Reference, Type, Work, work_of_name};
use foldhash::HashMap;
use std::rc::Rc;

/// Turns the syntax of types into types.
pub(super) struct Resolver<'a, 'r> {
    pub notes: Notes<'a, 'r>,
    /// The integers in `env`.
    pub environment: HashMap<String, i128>,
    /// Each `map = clock.NAME.value`, to check once all clocks are known.
    pub clock_uses: Vec<(At, String)>,
    /// What is only wrong if the text turns out to be CTF 1.8.
    pub late_violations: Vec<(At, String)>,
    /// The members and names of the types that had to be copied to be changed.
    pub copied: Work,
    /// What shared bodies came to, by the place of their first occurrence.
    pub integers: HashMap<At, Type>,
    /// From the root scope inwards. A type with an error stays, so that its uses are not blamed.
    scopes: Vec<HashMap<String, Outcome<Rc<Type>>>>,
    /// The structures being declared, and their members so far.
    pub structures: Vec<(At, MemberTypes<'a>)>,
    /// The tags that can select no option of their variants, and why.
    pub useless_tags: Vec<(At, &'static str)>,
    /// The outermost statement in hand.
    pub wording: Wording<'a>,
    /// What gave each name in the root scope its meaning.
    definitions: HashMap<String, Wording<'a>>,
    /// Those of them that the statement in hand has replaced.
    replaced: Vec<Wording<'a>>,
}

/// By their spellings.
pub(super) type MemberTypes<'a> = HashMap<&'a str, Outcome<Rc<Type>>>;

const DYNAMIC_SCOPES: [(&[&str], Scope); 6] = [
    (&["trace", "packet", "header"], Scope::PacketHeader),
    (&["stream", "packet", "context"], Scope::PacketContext),
    (&["stream", "event", "header"], Scope::EventHeader),
    (&["stream", "event", "context"], Scope::CommonContext),
    (&["event", "context"], Scope::SpecificContext),
    (&["event", "fields"], Scope::Payload),
];

impl<'a, 'r> Resolver<'a, 'r> {
    pub fn new(notes: Notes<'a, 'r>) -> Self {
        Self {
            notes,
            environment: HashMap::default(),
            clock_uses: Vec::new(),
            late_violations: Vec::new(),
            copied: Work::default(),
            integers: HashMap::default(),
            scopes: vec![HashMap::default()],
            structures: Vec::new(),
            useless_tags: Vec::new(),
            wording: Wording::default(),
            definitions: HashMap::default(),
            replaced: Vec::new(),
        }
    }

    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(HashMap::default());
        let result = inside(self);
        self.scopes.pop();
        result
    }

    pub fn find(&self, name: &str) -> Option<Outcome<Rc<Type>>> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name)).cloned()
    }

    /// `const` changes no layout, so a name that has it need not be declared apart.
    pub fn lookup(&mut self, at: &str, name: &str) -> Outcome<Rc<Type>> {
        let unqualified =
            || name.split(' ').filter(|&word| word != "const").collect::<Vec<_>>().join(" ");
        let found = self.find(name).or_else(|| self.find(&unqualified()));
        found.unwrap_or_else(|| {
            Err(self.notes.error(at, format!("the type `{name}` is not declared")))
        })
    }

    pub fn define(&mut self, at: &str, name: String, class: Outcome<Rc<Type>>) {
        let innermost = self.scopes.len() - 1;
        if self.scopes[innermost].contains_key(&name) {
            self.notes.violation(
                at,
                format!("`{name}` is declared twice in one scope; the last one counts"),
            );
        }
        if innermost == 0 {
            let earlier = self.definitions.insert(name.clone(), self.wording);
            self.replaced.extend(earlier);
        }
        self.scopes[innermost].insert(name, class);
    }

    /// Goes on to the next outermost statement, once it is known whether the last changed a name.
    pub fn turn_to(&mut self, text: &'a str) {
        // A statement can name thousands of types, and is compared once.
        self.replaced.dedup_by_key(|earlier| earlier.text.as_ptr());
        let is_same = matches!(self.replaced[..], [earlier] if earlier == self.wording);
        self.wording.redefinitions += usize::from(!(self.replaced.is_empty() || is_same));
        self.replaced.clear();
        self.wording.text = text;
    }

    /// Runs a statement that only gives types names. Any other is an error here.
    pub fn declare_types(&mut self, statement: &Statement<'a>) -> Outcome<()> {
        match statement {
            Statement::Alias { target, names } => {
                let (specifier, target) = &**target;
                let class = self
                    .base_type(specifier, target)
                    .and_then(|base| self.with_dimensions(base, target));
                for (words, declarator) in names {
                    let class =
                        class.clone().and_then(|class| self.with_dimensions(class, declarator));
                    let tagged =
                        words.len() > 1 && ["struct", "enum", "variant"].contains(&words[0]);
                    // Only an alias can say what C's own names, such as `unsigned long`, stand for.
                    self.refuse_names(
                        &words[usize::from(tagged)..],
                        if tagged { is_keyword } else { is_reserved },
                    );
                    self.define(words[0], type_name(words, declarator), class);
                }
            }
            Statement::Typedef(specifier, declarators) if !declarators.is_empty() => {
                for (declarator, class) in self.declared_types(specifier, declarators) {
                    let name = declarator
                        .name
                        .ok_or_else(|| self.notes.error(declarator.at, "a typedef needs a name"))?;
                    self.refuse_names(&[name], is_keyword);
                    self.define(name, name.to_owned(), class);
                }
            }
            Statement::Declare(specifier, declarators) if declarators.is_empty() => match specifier
                .form
            {
                SpecifierForm::Struct { name, .. }
                | SpecifierForm::Variant { name, .. }
                | SpecifierForm::Enum { name, .. } => {
                    if name.is_none() {
                        self.notes
                            .warning(specifier.at, "this has no name, and so declares nothing");
                    }
                    // An error in it counts against its uses alone.
                    self.specified_type(specifier).ok();
                }
                _ => return Err(self.notes.error(specifier.at, "expected both a type and a name")),
            },
            Statement::Broken(_, reported) => return Err(*reported),
            other => {
                return Err(self
                    .notes
                    .error(other.at(), "this kind of statement cannot stand here"));
            }
        }
        Ok(())
    }

    /// The type of each of `declarators`.
    pub fn declared_types<'s>(
        &mut self,
        specifier: &Specifier<'a>,
        declarators: &'s [Declarator<'a>],
    ) -> Vec<(&'s Declarator<'a>, Outcome<Rc<Type>>)> {
        // A specifier with a body may declare a name, and so is resolved once.
        let mut plain = None;
        let resolve = |declarator: &'s Declarator<'a>| {
            let base = match declarator.pointers {
                0 => plain.get_or_insert_with(|| self.specified_type(specifier)).clone(),
                _ => self.base_type(specifier, declarator),
            };
            (declarator, base.and_then(|base| self.with_dimensions(base, declarator)))
        };
        declarators.iter().map(resolve).collect()
    }

    /// A pointer has no layout of its own: it must be the name of an alias, such as `void *`.
    fn base_type(
        &mut self,
        specifier: &Specifier<'a>,
        declarator: &Declarator<'a>,
    ) -> Outcome<Rc<Type>> {
        if declarator.pointers == 0 {
            return self.specified_type(specifier);
        }
        // Each declarator makes a name anew, however long the type's own is.
        let at = self.notes.at(declarator.at);
        self.copied.spend(at, 0, self.notes.report)?;
        let words = match &specifier.form {
            SpecifierForm::Named(words) => words.clone(),
            SpecifierForm::Struct { name: Some(name), .. }
            | SpecifierForm::Variant { name: Some(name), .. }
            | SpecifierForm::Enum { name: Some(name), .. } => vec![specifier.at, name],
            _ => {
                return Err(self
                    .notes
                    .error(declarator.at, "a pointer must be declared with `typealias`"));
            }
        };
        let name = type_name(&words, declarator);
        self.copied.spend(at, work_of_name(&name), self.notes.report)?;
        self.lookup(specifier.at, &name)
    }

    pub fn refuse_names(&mut self, words: &[&str], is_refused: fn(&str) -> bool) {
        for word in words.iter().filter(|word| is_refused(word)) {
            self.notes.violation(word, format!("the keyword `{word}` cannot name a type"));
        }
    }

    /// Runs the statements of a block in a scope of their own.
    pub fn attributes<'s>(&mut self, at: &'a str, body: &'s [Statement<'a>]) -> Attributes<'s, 'a> {
        let mut attributes = Attributes { at, rest: Vec::new(), outcome: Ok(()) };
        self.scoped(|resolver| resolver.collect(body, "", &mut attributes));
        attributes
    }

    fn collect<'s>(
        &mut self,
        body: &'s [Statement<'a>],
        prefix: &str,
        attributes: &mut Attributes<'s, 'a>,
    ) {
        for statement in body {
            let (key, content) = match statement {
                Statement::Assign { key, value } => (key, AttributeContent::Value(value)),
                Statement::Bind { key, specifier } => {
                    (key, AttributeContent::Type(self.specified_type(specifier)))
                }
                Statement::Block { keyword: keyword @ "event", body }
                    if attributes.at == "stream" =>
                {
                    self.notes.draft_spelling(
                        keyword,
                        "a stream has `event.header` and `event.context`, not an `event` block",
                    );
                    self.collect(body, "event.", attributes);
                    continue;
                }
                other => {
                    attributes.outcome = attributes.outcome.and(self.declare_types(other));
                    continue;
                }
            };
            attributes.rest.push(Attribute {
                key: match (prefix, &key[..]) {
                    ("", &[name]) => name.into(),
                    _ => (prefix.to_owned() + &key.join(".")).into(),
                },
                at: key[0],
                content,
            });
        }
    }

    /// The place of the structure being declared that has this member, and the member's spelling.
    pub fn find_member(&self, name: &str) -> Option<(At, &'a str)> {
        let spellings = [name, &format!("_{name}"), name.strip_prefix('_').unwrap_or(name)];
        self.structures.iter().rev().find_map(|(at, members)| {
            spellings
                .iter()
                .find_map(|&spelling| members.get_key_value(spelling))
                .map(|(&found, _)| (*at, found))
        })
    }

    /// Binds a path where it is written, which need not be where its type is used.
    pub fn reference(&mut self, path: &DottedName<'a>) -> Reference {
        let at = self.notes.at(path[0]);
        let reference = |origin, names: &[&str]| Reference {
            origin,
            path: names.iter().map(|&name| name.into()).collect(),
            at,
        };
        if let Some((prefix, scope)) =
            DYNAMIC_SCOPES.iter().find(|(prefix, _)| path.starts_with(prefix))
        {
            return reference(PathOrigin::Scope(*scope), &path[prefix.len()..]);
        }
        if let Some((structure, spelling)) = self.find_member(path[0]) {
            return reference(
                PathOrigin::Structure(structure),
                &[&[spelling], &path[1..]].concat(),
            );
        }
        if let ["header", names @ ..] = &path[..]
            && !names.is_empty()
        {
            self.notes.draft_spelling(path[0], "the event header is `stream.event.header`");
            return reference(PathOrigin::Scope(Scope::EventHeader), names);
        }
        let name = path[0];
        self.notes.violation(name, format!(
            "no field before this in the structures around it is named `{name}`; one in another scope needs its full path"
        ));
        reference(PathOrigin::Nearest, path)
    }
}

fn type_name(words: &[&str], declarator: &Declarator<'_>) -> String {
    words.join(" ") + &" *".repeat(declarator.pointers)
}
