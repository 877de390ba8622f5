//! From a syntax tree to a plan. Each term becomes a node for every class, in the catalog's order.

use super::advice;
use super::allowance::Allowance;
use super::catalog::{Catalog, CatalogClass, FieldShape, Resolved};
use super::check::ValueCheck;
use super::error::FilterMistake;
use super::field_checks::{CheckTask, FieldCheck, FieldChecks};
use super::literal::Operand;
use super::named;
use super::number::Number;
use super::parse::{Comparison, Expression};
use super::path::{FieldPath, SCOPES};
use super::plan::{FilterPlan, Leaf, PlanNode, TracePlan};
use super::source::{BuiltInField, FieldSelection, ValueSource};
use super::tokens::{Token, TokenKind};
use super::value::FilterValue;
use crate::{FieldId, TraceSet};
use ctf_core::limits;
use ctf_metadata::Scope;
use std::collections::HashMap;
use std::sync::Arc;

/// Returns the warnings too.
pub(super) fn compile(
    expression: &Expression<'_>,
    set: &TraceSet,
    allowance: &mut Allowance,
) -> Result<(FilterPlan, Vec<FilterMistake>), FilterMistake> {
    if matches!(expression, Expression::All(parts) if parts.is_empty()) {
        allowance.spend(1, 0).map_err(|cause| FilterMistake::new(&(0..0), cause.to_string()))?;
    }
    let catalog = &Catalog::new(set);
    let field_checks = set.traces.iter().map(|_| Vec::new()).collect();
    let mut compiler = FilterCompiler {
        catalog,
        allowance,
        field_checks,
        slots: 0,
        checks: 0,
        warnings: Vec::new(),
    };
    let nodes = catalog.by_trace(compiler.expression(expression)?);
    let traces = nodes.into_iter().zip(compiler.field_checks);
    let traces = traces
        .map(|(nodes, field_checks)| TracePlan::new(nodes, FieldChecks::new(field_checks)))
        .collect();
    Ok((
        FilterPlan { traces, origins: catalog.origins(), slots: compiler.slots },
        compiler.warnings,
    ))
}

struct FilterCompiler<'a> {
    catalog: &'a Catalog<'a>,
    allowance: &'a mut Allowance,
    /// For each trace.
    field_checks: Vec<Vec<FieldCheck>>,
    /// Each term takes two: one for the fields of a stream class, and one for those of an event
    /// class, which can hide them.
    slots: u32,
    checks: usize,
    warnings: Vec<FilterMistake>,
}

impl<'a> FilterCompiler<'a> {
    fn expression(&mut self, expression: &Expression<'_>) -> Result<Vec<PlanNode>, FilterMistake> {
        let earlier_checks = self.checks;
        let (nodes, token) = match expression {
            Expression::All(parts) => return self.join(false, parts),
            Expression::Any(parts) => return self.join(true, parts),
            Expression::Not(inner) => {
                return Ok(self.expression(inner)?.into_iter().map(PlanNode::negated).collect());
            }
            Expression::Comparison(comparison) => (self.comparison(comparison)?, &comparison.left),
            Expression::Search(token) => (self.search(token), token),
        };
        self.slots += 2;
        self.checks += nodes.iter().filter(|node| !matches!(node, PlanNode::Constant(_))).count();
        if self.checks > limits::FILTER_CHECKS {
            let message = format!(
                "from here on, the filter is over the limit of {} checks",
                limits::FILTER_CHECKS
            );
            return Err(FilterMistake::new(&token.span, message));
        }
        let spent = self.allowance.spend(1, self.checks - earlier_checks);
        spent.map(|()| nodes).map_err(|cause| FilterMistake::new(&token.span, cause.to_string()))
    }

    fn join(
        &mut self,
        decisive: bool,
        parts: &[Expression<'_>],
    ) -> Result<Vec<PlanNode>, FilterMistake> {
        let mut nodes: Vec<_> =
            self.catalog.classes().map(|_| PlanNode::Constant(!decisive)).collect();
        for part in parts {
            nodes
                .iter_mut()
                .zip(self.expression(part)?)
                .for_each(|(node, part)| node.join(decisive, part));
        }
        Ok(nodes)
    }

    fn search(&mut self, token: &Token<'_>) -> Vec<PlanNode> {
        let (catalog, mut literal, mut known) =
            (self.catalog, Operand::search(token), HashMap::new());
        let node = |class: CatalogClass<'a>| {
            if class.class.name.as_deref().is_some_and(|name| literal.names(name)) {
                return PlanNode::Constant(true);
            }
            let mut node = PlanNode::Constant(false);
            // The packet comes first, because it costs nothing for each event.
            for root in SCOPES.into_iter().rev().filter_map(|scope| class.root(scope)) {
                let part = known.entry((class.trace, root)).or_insert_with(|| {
                    let fields = class.metadata.subtree(Some(root));
                    let fields = fields.filter(|&id| catalog.is_shown(class.trace, id)).collect();
                    let scope = class.metadata[root].scope;
                    let whole =
                        FieldSelection { scope, fields, indexes: Vec::new(), is_repeated: true };
                    self.add_checks(class, &whole, &mut literal)
                });
                node.join(true, part.clone());
            }
            node
        };
        catalog.classes().map(node).collect()
    }

    /// Decides which sides are fields.
    fn comparison(&mut self, comparison: &Comparison<'_>) -> Result<Vec<PlanNode>, FilterMistake> {
        let mirrored = comparison.mirrored();
        if let Some(own) =
            [comparison, &mirrored].into_iter().find(|its| its.left.text == named::THREAD)
        {
            let node = named::thread_node(self.catalog.set, own)?;
            return Ok(self.catalog.classes().map(|_| node.clone()).collect());
        }
        match (self.field(&comparison.left), self.field(&comparison.right)) {
            (Some(left), Some(right)) if !comparison.operator.is_glob() => {
                if self.is_value_of(&comparison.right, &left) {
                    self.against_literal(comparison, left)
                } else if self.is_value_of(&comparison.left, &right) {
                    self.against_literal(&mirrored, right)
                } else {
                    self.against_field(comparison, left, right)
                }
            }
            (Some(left), _) => self.against_literal(comparison, left),
            // On the left, any other word is more likely a misspelt field than text.
            (None, Some(right))
                if is_literal(&comparison.left) || self.is_value_of(&comparison.left, &right) =>
            {
                self.against_literal(&mirrored, right)
            }
            (None, _) => Err(
                match [&comparison.left, &comparison.right]
                    .into_iter()
                    .find(|side| !is_literal(side))
                {
                    Some(word) => advice::unknown_field(self.catalog, word),
                    None => advice::no_field(self.catalog, comparison),
                },
            ),
        }
    }

    fn field(&self, token: &Token<'_>) -> Option<Resolved<'a>> {
        let is_path = token.kind == TokenKind::Word && Number::parse(token.text).is_none();
        self.catalog.resolve(&FieldPath::parse(token.text).filter(|_| is_path)?)
    }

    /// Whether `word` is one of the field's labels, or the name of an event, a stream or a trace.
    fn is_value_of(&self, word: &Token<'_>, field: &Resolved<'a>) -> bool {
        let labels = field.shapes.iter().flat_map(|shape| shape.labels());
        labels.chain(self.catalog.texts(field.built_in)).any(|value| value == word.text)
    }

    fn against_literal(
        &mut self,
        comparison: &Comparison<'_>,
        field: Resolved<'a>,
    ) -> Result<Vec<PlanNode>, FilterMistake> {
        let catalog = self.catalog;
        if comparison.right.kind == TokenKind::Word && comparison.right.text.contains('`') {
            return Err(advice::unknown_field(catalog, &comparison.right));
        }
        let mut literal = Operand::new(comparison.operator, &comparison.right);
        let mut by_name = Vec::new();
        if !field.shapes.iter().any(|&shape| literal.check(shape).is_some()) {
            let has_integer = |source: &ValueSource, class: CatalogClass<'a>| {
                matches!(source, ValueSource::Fields(_))
                    && class.shapes(source).iter().any(|shape| matches!(shape, FieldShape::Integer))
            };
            let may_be_name = catalog
                .classes()
                .zip(&field.sources)
                .any(|(class, source)| source.as_ref().is_some_and(|its| has_integer(its, class)));
            let checks = may_be_name
                .then(|| named::number_checks(catalog.set, comparison, &literal))
                .flatten();
            by_name = checks.ok_or_else(|| {
                let misspelt = may_be_name
                    .then(|| named::misspelt_name(catalog.set, comparison, &literal))
                    .flatten();
                misspelt.unwrap_or_else(|| advice::mismatch(catalog, comparison, &field, &literal))
            })?;
        }
        if self.allowance.warnings > 0
            && let Some(warning) = advice::unknown_name(catalog, comparison, &field, &literal)
        {
            self.allowance.warnings -= 1;
            self.warnings.push(warning);
        }
        let built_in_check = field
            .built_in
            .and_then(|built_in| literal.check(FieldShape::of_built_in(built_in)))
            .map(Arc::new);
        let mut known = HashMap::<(usize, FieldId), PlanNode>::new();
        let node = |(class, source): (CatalogClass<'a>, Option<ValueSource>)| match (
            source,
            &built_in_check,
        ) {
            (Some(ValueSource::Fields(selection)), _) => {
                literal.for_named = by_name.get(class.trace).cloned();
                let add = || self.add_checks(class, &selection, &mut literal);
                known.entry((class.trace, selection.fields[0])).or_insert_with(add).clone()
            }
            (Some(ValueSource::BuiltIn(built_in)), Some(check)) => {
                self.built_in(class, built_in, check)
            }
            _ => PlanNode::Constant(false),
        };
        Ok(catalog.classes().zip(field.sources).map(node).collect())
    }

    fn built_in(
        &self,
        class: CatalogClass<'a>,
        built_in: BuiltInField,
        check: &Arc<ValueCheck>,
    ) -> PlanNode {
        let constant = |value| PlanNode::Constant(check.passes(value, &mut String::new()));
        match built_in {
            BuiltInField::Name => {
                constant(FilterValue::Text(class.class.name.as_deref().unwrap_or_default()))
            }
            BuiltInField::Id => {
                constant(FilterValue::Number(&Number::Integer(class.class.id.into())))
            }
            BuiltInField::Trace => {
                constant(FilterValue::Text(self.catalog.set.trace_path(class.trace)))
            }
            BuiltInField::Stream => PlanNode::Leaf(Leaf::Stream(check.clone())),
            BuiltInField::Cycles | BuiltInField::Time => {
                PlanNode::Leaf(Leaf::Clock(built_in, check.clone()))
            }
        }
    }

    /// Adds the current term's check to each selected field that could pass it.
    fn add_checks(
        &mut self,
        class: CatalogClass<'a>,
        selection: &FieldSelection,
        literal: &mut Operand,
    ) -> PlanNode {
        let slot = self.slots + u32::from(selection.scope >= Scope::SpecificContext);
        let field_checks = &mut self.field_checks[class.trace];
        let before = field_checks.len();
        field_checks.extend(selection.fields.iter().filter_map(|&field| {
            let check = literal.lenient_check(FieldShape::of(class.metadata, field))?;
            Some(FieldCheck { field, slot, task: CheckTask::Check(check) })
        }));
        if field_checks.len() == before {
            return PlanNode::Constant(false);
        }
        let element = |&(field, index): &(FieldId, u64)| FieldCheck {
            field,
            slot,
            task: CheckTask::Element(index),
        };
        field_checks.extend(selection.indexes.iter().map(element));
        self.checks += field_checks.len() - before;
        PlanNode::Leaf(if selection.scope == Scope::PacketContext {
            Leaf::Packet(slot)
        } else {
            Leaf::Body(slot)
        })
    }

    fn against_field(
        &self,
        comparison: &Comparison<'_>,
        left: Resolved<'a>,
        right: Resolved<'a>,
    ) -> Result<Vec<PlanNode>, FilterMistake> {
        let (mut nodes, mut unlike) = (Vec::new(), None);
        let Comparison { operator, .. } = *comparison;
        for (class, sides) in
            self.catalog.classes().zip(left.sources.into_iter().zip(right.sources))
        {
            let (Some(left), Some(right)) = sides else {
                nodes.push(PlanNode::Constant(false));
                continue;
            };
            let shapes = [class.shapes(&left), class.shapes(&right)];
            let both = |test: fn(FieldShape<'a>) -> bool| {
                shapes.iter().all(|side| side.iter().copied().any(test))
            };
            let pair = |pair| PlanNode::Leaf(Leaf::Pair(Box::new(pair)));
            nodes.push(match (left.is_repeated(), right.is_repeated()) {
                _ if !both(FieldShape::is_number) && !both(FieldShape::is_text) => {
                    unlike = Some([shapes[0][0], shapes[1][0]]);
                    PlanNode::Constant(false)
                }
                (false, _) => pair((left, operator, right)),
                (true, false) => pair((right, operator.mirrored(), left)),
                (true, true) => return Err(advice::two_arrays(comparison)),
            });
        }
        match !nodes.is_empty() && nodes.iter().all(|node| matches!(node, PlanNode::Constant(_))) {
            true => Err(advice::unlike_fields(comparison, left.shapes[0], unlike)),
            false => Ok(nodes),
        }
    }
}

/// Whether `token` is a literal, whatever it is compared with.
fn is_literal(token: &Token<'_>) -> bool {
    token.kind == TokenKind::Quoted
        || Number::parse(token.text).is_some()
        || token.text.parse::<f64>().is_ok()
        || token.text.to_ascii_lowercase().parse::<bool>().is_ok()
}
