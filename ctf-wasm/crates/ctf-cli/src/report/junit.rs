//! JUnit XML.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::io::{self, Write};

/// One thing that was checked.
pub struct Case {
    pub name: String,
    pub status: CaseStatus,
    /// What was found, in a line.
    pub message: String,
    pub details: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CaseStatus {
    Passed,
    /// With a word for how.
    Failed(&'static str),
    Skipped,
}

/// XML has no way to write these two, and the library drops only control characters.
fn xml(text: &str) -> String {
    text.replace('\u{fffe}', "\\u{fffe}").replace('\u{ffff}', "\\u{ffff}")
}

pub fn write(
    command: &str,
    cases: Vec<Case>,
    errors: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    let title = format!("ctf {command}");
    let mut reading = TestCaseStatus::success();
    if let Some(first) = errors.first() {
        reading = TestCaseStatus::non_success(NonSuccessKind::Error);
        reading.set_message(xml(first)).set_description(xml(&errors.join("\n")));
    }
    let mut all: Vec<_> = cases.into_iter().map(test_case).collect();
    all.push(TestCase::new("all was read", reading));
    all.iter_mut().for_each(|case| _ = case.set_classname(format!("ctf.{command}")));
    let (mut report, mut suite) = (Report::new(&title), TestSuite::new(&title));
    suite.add_test_cases(all);
    report.add_test_suite(suite).serialize(out).map_err(io::Error::other)
}

fn test_case(Case { name, status, message, details }: Case) -> TestCase {
    let mut result = match status {
        CaseStatus::Passed => TestCaseStatus::success(),
        CaseStatus::Failed(_) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        CaseStatus::Skipped => TestCaseStatus::skipped(),
    };
    result.set_message(xml(&message));
    if let CaseStatus::Failed(how) = status {
        result.set_type(how).set_description(xml(&details));
    }
    let mut case = TestCase::new(xml(&name), result);
    if status == CaseStatus::Passed && !details.is_empty() {
        case.set_system_out(xml(&details));
    }
    case
}
