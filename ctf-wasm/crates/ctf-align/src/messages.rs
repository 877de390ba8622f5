//! Fitting clocks so that no message is received before it is sent.

use crate::endpoints::{Endpoint, find_endpoints};
use crate::fit::{Fit, FitBound, fit, median};
use crate::{ClockAligner, Method, Placement};
use ctf_analysis::QuestionError;
use ctf_capture::counted;
use ctf_core::{Retiming, RoundedDuration};
use ctf_read::{Host, Index, Job, Nanos};
use std::collections::BTreeMap;

/// How often each clock is fitted again to all others, where there are more than two.
const REFINEMENTS: u32 = 8;

#[derive(Clone, Copy)]
struct Message {
    sent: Nanos,
    received: Nanos,
    /// The shortest time after which its key was used again.
    recurrence: Option<i128>,
}

/// All the messages that one clock domain sent to another.
#[derive(Default)]
struct MessageRoute {
    messages: Vec<Message>,
    /// Whether some key was sent and received a different number of times.
    is_uneven: bool,
}

/// By sender and receiver.
type MessageRoutes = BTreeMap<(usize, usize), MessageRoute>;

impl ClockAligner {
    pub(crate) async fn fit_messages(
        &mut self,
        rules: &str,
        spans: &[String],
    ) -> Result<(), QuestionError> {
        if self.domains.len() < 2 {
            return Err(QuestionError::OneClock);
        }
        let (routes, mut firsts) = (self.find_routes(rules, spans).await?, Vec::new());
        for domain in 0..self.domains.len() {
            firsts.push(self.first_time(domain).await.unwrap_or_default());
        }
        let mut anchors: Vec<_> = (0..self.domains.len()).collect();
        anchors.sort_by_key(|&domain| (!firsts[domain].is_date(), !self.domains[domain].is_placed));
        let mut graph = Graph { routes, firsts, moves: BTreeMap::new() };
        let followers: Vec<_> =
            anchors.into_iter().flat_map(|domain| graph.grow_from(domain)).collect();
        for _ in 0..if followers.len() > 1 { REFINEMENTS } else { 0 } {
            followers.iter().for_each(|&domain| _ = graph.place(domain));
        }
        for &domain in &followers {
            let Some((method, samples, fit)) = graph.place(domain) else { continue };
            let name = self.name_of(domain);
            self.retime(&self.domains[domain].traces.clone(), None, fit.retiming);
            self.domains[domain].is_placed = true;
            self.result.warnings.extend(doubt(&fit).map(|doubt| format!("{name}: {doubt}")));
            self.result.placements.push(Placement::new(name, method, samples, &fit));
        }
        for domain in
            (0..self.domains.len()).filter(|&domain| graph.neighbours(domain).next().is_none())
        {
            self.result.warnings.push(format!(
                "{}: it is not aligned, since none of its events pairs with one in another trace; \
                 the span's `match` must tell each message from all others",
                self.name_of(domain)
            ));
        }
        Ok(())
    }

    async fn find_routes(
        &mut self,
        rules: &str,
        spans: &[String],
    ) -> Result<MessageRoutes, QuestionError> {
        let set = self.result.set.clone();
        let mut domain_of = vec![0; set.traces.len()];
        for (domain, members) in self.domains.iter().enumerate() {
            members.traces.iter().for_each(|&trace| domain_of[trace] = domain);
        }
        let mut search = find_endpoints(&Index::new(set.clone()), rules, spans)?;
        let step = |host: &mut dyn Host| {
            let outcome = search.step(host);
            self.port.advance_to(search.progress());
            outcome
        };
        let (ends, is_sample) = self.port.run(step).await;
        if is_sample {
            let warning =
                "there are so many messages that the clocks are fitted to a sample of them";
            self.result.warnings.push(warning.into());
        }
        Ok(pair(ends, |end| domain_of[set.streams[set.tracks[end.track as usize].start].trace]))
    }
}

fn doubt(fit: &Fit) -> Option<String> {
    let broken = fit.room_ns.filter(|_| fit.broken > 0).map(|by| {
        format!(
            "no offset and drift fit all messages: {} up to {} before being sent",
            counted(fit.broken as u64, "message")
                + if fit.broken == 1 { " is received" } else { " are received" },
            RoundedDuration(by)
        )
    });
    let steep = "its clock differs in rate by over 10%, which is not mended; check its frequency and the span's `match`";
    fit.is_too_steep.then(|| steep.into()).or(broken)
}

/// A key that is used again pairs in order, where it was received as often as it was sent.
fn pair(mut ends: Vec<Endpoint>, domain: impl Fn(&Endpoint) -> usize) -> MessageRoutes {
    ends.sort_unstable_by_key(|end| (end.key, end.is_end, domain(end), end.time));
    let mut routes = MessageRoutes::new();
    for ends in ends.chunk_by(|a, b| a.key == b.key) {
        let (sends, receipts) = ends.split_at(ends.partition_point(|end| !end.is_end));
        let senders: Vec<_> = sends.chunk_by(|a, b| domain(a) == domain(b)).take(3).collect();
        for received in receipts.chunk_by(|a, b| domain(a) == domain(b)) {
            let mut others = senders.iter().filter(|sent| domain(&sent[0]) != domain(&received[0]));
            let (Some(sent), None) = (others.next(), others.next()) else { continue };
            let route = routes.entry((domain(&sent[0]), domain(&received[0]))).or_default();
            route.is_uneven |= sent.len() != received.len();
            if sent.len() == received.len() {
                let recurrence = sent.windows(2).map(|pair| pair[1].time.0 - pair[0].time.0).min();
                let message = |(sent, received): (&Endpoint, &Endpoint)| Message {
                    sent: sent.time,
                    received: received.time,
                    recurrence,
                };
                route.messages.extend(sent.iter().zip(received).map(message));
            }
        }
    }
    routes.retain(|_, route| !route.messages.is_empty());
    routes
        .values_mut()
        .filter(|route| route.is_uneven)
        .for_each(|route| drop_mismatches(&mut route.messages));
    routes
}

/// Where the traces differ in their messages, a key's uses can be paired with the next round's.
fn drop_mismatches(messages: &mut Vec<Message>) {
    let Message { sent: start, received, .. } = messages[0];
    let point = |message: &Message| {
        (
            (message.sent.0 - start.0) as f64,
            (message.received.0 - message.sent.0 - (received.0 - start.0)) as f64,
        )
    };
    let middle = |part: &[Message], of: &dyn Fn((f64, f64)) -> f64| {
        median(&mut part.iter().map(|message| of(point(message))).collect::<Vec<_>>())
    };
    messages.sort_unstable_by_key(|message| message.sent);
    let thirds = [&messages[..messages.len().div_ceil(3)], &messages[messages.len() * 2 / 3..]];
    let [early, late] = thirds.map(|part| (middle(part, &|(x, _)| x), middle(part, &|(_, y)| y)));
    let slope = if late.0 > early.0 { (late.1 - early.1) / (late.0 - early.0) } else { 0.0 };
    let level = middle(messages, &|(x, y)| y - slope * x);
    messages.retain(|message| {
        let (x, y) = point(message);
        message.recurrence.is_none_or(|round| (y - slope * x - level).abs() < round as f64 / 2.0)
    });
}

struct Graph {
    routes: MessageRoutes,
    /// The time of each domain's first event.
    firsts: Vec<Nanos>,
    /// The retiming of each domain that has been placed.
    moves: BTreeMap<usize, Retiming>,
}

impl Graph {
    /// The other end of each of its links, whether it is the sender, and the messages.
    fn neighbours(&self, domain: usize) -> impl Iterator<Item = (usize, bool, &[Message])> {
        let own = self.routes.iter().filter(move |((from, to), _)| [*from, *to].contains(&domain));
        own.map(move |(&(from, to), route)| {
            (from + to - domain, from == domain, &route.messages[..])
        })
    }

    /// Unless `root` has been placed, fixes it where it is. Then places, and returns, all the
    /// domains that it leads to.
    fn grow_from(&mut self, root: usize) -> Vec<usize> {
        let (mut placed, mut reachable) = (Vec::new(), BTreeMap::<usize, usize>::new());
        let mut next = Some(root).filter(|root| !self.moves.contains_key(root));
        self.moves.entry(root).or_default();
        while let Some(domain) = next {
            for (other, _, messages) in
                self.neighbours(domain).filter(|neighbour| !self.moves.contains_key(&neighbour.0))
            {
                *reachable.entry(other).or_default() += messages.len();
            }
            next = reachable.iter().max_by_key(|(_, count)| **count).map(|(&domain, _)| domain);
            if let Some(domain) = next {
                reachable.remove(&domain);
                placed.extend(self.place(domain).map(|_| domain));
            }
        }
        placed
    }

    /// Fits a domain to all others that have been placed.
    fn place(&mut self, domain: usize) -> Option<(Method, usize, Fit)> {
        let (mut latest, mut earliest) = (Vec::new(), Vec::new());
        for (other, is_sender, messages) in self.neighbours(domain) {
            let Some(moved) = self.moves.get(&other) else { continue };
            for &Message { sent, received, .. } in messages {
                match is_sender {
                    true => latest.push(FitBound { own: sent, other: moved.apply(received) }),
                    false => earliest.push(FitBound { own: received, other: moved.apply(sent) }),
                }
            }
        }
        let fit = fit(self.firsts[domain], &latest, &earliest)?;
        self.moves.insert(domain, fit.retiming);
        let method = match (latest.is_empty(), earliest.is_empty()) {
            (true, _) => Method::Received,
            (_, true) => Method::Sent,
            _ => Method::Exchanged,
        };
        Some((method, latest.len() + earliest.len(), fit))
    }
}
