//! The bridges' protocols against scripted transfers, since no emulator has these chips.

use super::io::UsbIo;
use super::{BridgeChip, BulkConnection, BulkEndpoint, Device, UartArguments, protocol};
use crate::link::queue::tests::Contents;
use crate::link::serial::{Flow, Level};
use crate::link::{Connection, Queueing, ReadOutcome, ReadQueue};
use rusb::{Error, Result};
use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};

const FT232R: u16 = 0x0600;
const FT232H: u16 = 0x0900;
const IDLE: [u8; 2] = [0x32, 0x60];
const OVERRUN: [u8; 2] = [0x32, 0x62];

#[derive(Debug, PartialEq, Eq)]
enum Step {
    Request(u8, u16, u16),
    Write(u8, Vec<u8>),
    QueueTransfers,
    CancelTransfers,
    ClearStall(u8),
}
use Step::*;

struct Script {
    steps: Sender<Step>,
    /// Those that are left at the end count as cancelled.
    transfers: VecDeque<(Vec<u8>, Result<()>)>,
}

impl Script {
    fn note(&self, step: Step) -> Result<()> {
        self.steps.send(step).map_err(|_| Error::Other)
    }
}

impl UsbIo for Script {
    fn request(&mut self, request: u8, value: u16, index: u16) -> Result<()> {
        self.note(Request(request, value, index))
    }

    fn write(&mut self, endpoint: u8, bytes: &[u8]) -> Result<()> {
        self.note(Write(endpoint, bytes.into()))
    }

    fn queue_transfers(&mut self, _: &BulkEndpoint) -> Result<()> {
        self.note(QueueTransfers)
    }

    fn collect(&mut self, deliver: &mut dyn FnMut(&[u8])) -> Result<()> {
        let (bytes, outcome) = self.transfers.pop_front().unwrap();
        deliver(&bytes);
        outcome
    }

    fn finish(&mut self, deliver: &mut dyn FnMut(&[u8])) {
        self.note(CancelTransfers).unwrap();
        self.transfers.drain(..).for_each(|(bytes, _)| deliver(&bytes));
    }

    fn clear_stall(&mut self, endpoint: u8) -> Result<()> {
        self.note(ClearStall(endpoint))
    }
}

struct Bench {
    stream: BulkConnection<Script>,
    queue: ReadQueue,
    steps: Receiver<Step>,
}

impl Bench {
    fn new(
        bridge: BridgeChip,
        release: u16,
        uart: UartArguments,
        transfers: &[(&[u8], Result<()>)],
    ) -> Self {
        let (interface, input, packet_size) = match (bridge, release) {
            (BridgeChip::Ft60x, _) => (1, 0x82, 1024),
            (_, FT232R) => (0, 0x81, 64),
            _ => (0, 0x81, 512),
        };
        let pipe = BulkEndpoint {
            interface,
            input,
            output: Some(2),
            packet_size,
            ..BulkEndpoint::default()
        };
        let protocol = protocol(bridge, &Device { release, ..Device::default() }, &pipe, uart);
        let (notes, steps) = mpsc::channel();
        let transfers = transfers.iter().map(|&(bytes, outcome)| (bytes.into(), outcome)).collect();
        let stream =
            BulkConnection::start(Script { steps: notes, transfers }, protocol.unwrap(), pipe);
        Self { stream: stream.unwrap(), queue: ReadQueue::new(Queueing::Drops), steps }
    }

    fn read(&mut self) -> Option<ReadOutcome> {
        self.stream.read(&self.queue).ok()
    }

    fn close(mut self) -> (Vec<Step>, Contents) {
        self.stream.close(&self.queue);
        self.queue.end();
        (self.steps.try_iter().collect(), Contents::of(&self.queue))
    }
}

#[test]
fn the_fifo_starts_only_once_transfers_are_queued_and_is_left_at_the_end() {
    let (steps, _) =
        Bench::new(BridgeChip::FtdiFifo, FT232H, UartArguments::default(), &[]).close();
    let expected = [
        Request(0x00, 0, 1),
        Request(0x0b, 0x00ff, 1),
        Request(0x00, 1, 1),
        Request(0x00, 2, 1),
        Request(0x09, 2, 1),
        Request(0x02, 0, 0x0101),
        QueueTransfers,
        Request(0x0b, 0x40ff, 1),
        CancelTransfers,
        Request(0x0b, 0x00ff, 1),
    ];
    assert_eq!(steps, expected);
}

#[test]
fn every_usb_packet_loses_its_status_and_overruns_are_counted_in_place() {
    let sent: Vec<_> = (0..1600).map(|index| (index % 251) as u8).collect();
    let first =
        [&IDLE, &sent[..510], &OVERRUN, &sent[510..1020], &IDLE, &sent[1020..1030]].concat();
    let cancelled = [&IDLE, &sent[1030..1540], &IDLE, &sent[1540..]].concat();
    let transfers = [&first[..], &OVERRUN, &IDLE[..1], &cancelled].map(|bytes| (bytes, Ok(())));
    let mut bench = Bench::new(BridgeChip::FtdiFifo, FT232H, UartArguments::default(), &transfers);
    let readings = [bench.read(), bench.read(), bench.read()];
    assert_eq!(
        readings,
        [ReadOutcome::Bytes, ReadOutcome::Nothing, ReadOutcome::Nothing].map(Some)
    );
    let expected = Contents { bytes: sent, framing: 13, overruns: vec![(510, 1)], dropped: vec![] };
    assert_eq!(bench.close().1, expected);
}

#[test]
fn a_uart_gets_its_speed_flow_control_and_lines() {
    let uart = UartArguments {
        baud: Some(9600),
        flow: Some(Flow::RtsCts),
        dtr: Some(Level::Off),
        rts: None,
    };
    let (steps, _) = Bench::new(BridgeChip::FtdiUart, FT232R, uart, &[]).close();
    for step in
        [Request(3, 0x4138, 0), Request(4, 8, 1), Request(2, 0, 0x0101), Request(1, 0x0302, 1)]
    {
        assert!(steps.contains(&step), "{step:x?} is not in {steps:x?}");
    }
}

#[test]
fn a_chip_without_a_fifo_is_refused() {
    let device = Device { release: FT232R, ..Device::default() };
    let refusal =
        protocol(BridgeChip::FtdiFifo, &device, &BulkEndpoint::default(), UartArguments::default())
            .err();
    assert!(refusal.unwrap().to_string().contains("FT232H"));
}

#[test]
fn an_ft60x_is_told_to_stream_and_its_bytes_are_all_data() {
    let command = |count, code, length: u32| {
        Write(1, [&[count, 0, 0, 0, 0x82, code, 0, 0][..], &length.to_le_bytes(), &[0; 8]].concat())
    };
    let transfers = [(&[1; 2048][..], Ok(())), (&[2; 4], Ok(()))];
    let mut bench = Bench::new(BridgeChip::Ft60x, 0, UartArguments::default(), &transfers);
    assert_eq!(bench.read(), Some(ReadOutcome::Bytes));
    bench.stream.send(b"stop").unwrap();
    let (steps, contents) = bench.close();
    let expected = [
        command(1, 0, 0),
        command(2, 3, 0),
        command(3, 0, 0),
        command(4, 2, 128 << 10),
        QueueTransfers,
        Write(2, b"stop".into()),
        CancelTransfers,
        command(5, 0, 0),
        command(6, 3, 0),
    ];
    assert_eq!(steps, expected);
    assert_eq!((contents.bytes, contents.framing), ([&[1; 2048][..], &[2; 4]].concat(), 0));
}

#[test]
fn an_empty_transfer_is_no_end_and_a_failed_one_keeps_its_data() {
    let transfers = [(&b""[..], Ok(())), (b"failed ", Err(Error::Pipe)), (b"later", Ok(()))];
    let mut bench = Bench::new(BridgeChip::Bulk, 0, UartArguments::default(), &transfers);
    assert_eq!([bench.read(), bench.read()], [Some(ReadOutcome::Nothing), None]);
    let (steps, contents) = bench.close();
    assert_eq!(steps, [QueueTransfers, CancelTransfers, ClearStall(0x81)]);
    assert_eq!(contents.bytes, b"failed later");
}
