//! A ring of bulk IN transfers, through libusb's asynchronous API, which rusb does not wrap.
//!
//! The host polls a device only while a transfer is queued, so many are. Data fills them in the
//! order of submission, and they are collected in that order, however they ended.
#![allow(unsafe_code)]

use rusb::constants::*;
use rusb::{Context, DeviceHandle, Error, Result, UsbContext, ffi};
use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// A transfer ends only when full or at a short packet, so one this old is cancelled for its data.
const HOLDING_TIME: Duration = Duration::from_millis(100);
/// On macOS, libusb cancels all of an endpoint's transfers at once, and drops what they hold.
const CAN_CUT_SHORT: bool = !cfg!(target_os = "macos");
const CANCELLING_TIME: Duration = Duration::from_secs(2);

pub struct Transfers {
    handle: Arc<DeviceHandle<Context>>,
    /// The oldest first.
    submitted: VecDeque<Transfer>,
    /// When the oldest began to receive.
    oldest_since: Instant,
}

impl Transfers {
    pub fn new(handle: Arc<DeviceHandle<Context>>) -> Self {
        Self { handle, submitted: VecDeque::new(), oldest_since: Instant::now() }
    }

    pub fn add(&mut self, endpoint: u8, size: usize) -> Result<()> {
        let mut transfer = Transfer::new(&self.handle, endpoint, size)?;
        transfer.submit()?;
        self.submitted.push_back(transfer);
        Ok(())
    }

    /// Delivers the transfers that have ended or do so within `timeout`, and queues them again.
    pub fn collect(&mut self, timeout: Duration, deliver: &mut dyn FnMut(&[u8])) -> Result<()> {
        if self.submitted.front().is_some_and(|oldest| !oldest.has_ended()) {
            // Only the oldest can hold data. The others stay queued, so the device sees no gap.
            if CAN_CUT_SHORT && self.oldest_since.elapsed() >= HOLDING_TIME {
                self.submitted[0].cancel();
            }
            self.handle_events(timeout)?;
        }
        for _ in 0..self.submitted.len() {
            let Some(mut transfer) = self.pop_ended() else { break };
            self.oldest_since = Instant::now();
            transfer.deliver(deliver)?;
            transfer.submit()?;
            self.submitted.push_back(transfer);
        }
        Ok(())
    }

    /// Cancels all, and delivers what they hold.
    pub fn finish(&mut self, deliver: &mut dyn FnMut(&[u8])) {
        // Newest first, or data would move on to transfers that are about to be cancelled too.
        self.submitted.iter().rev().for_each(Transfer::cancel);
        let started = Instant::now();
        while !self.submitted.is_empty() && started.elapsed() < CANCELLING_TIME {
            // Once a device is gone these fail, which is no reason to give up its data.
            match self.pop_ended() {
                Some(transfer) => transfer.deliver(deliver).ok(),
                None => self.handle_events(HOLDING_TIME).ok(),
            };
        }
        if !self.submitted.is_empty() {
            // libusb still uses them, so they are leaked, and with them the handle that they name.
            self.submitted.clear();
            std::mem::forget(self.handle.clone());
        }
    }

    fn pop_ended(&mut self) -> Option<Transfer> {
        if self.submitted.front()?.has_ended() { self.submitted.pop_front() } else { None }
    }

    fn handle_events(&self, timeout: Duration) -> Result<()> {
        match self.handle.context().handle_events(Some(timeout)) {
            Err(Error::Interrupted) => Ok(()),
            handled => handled,
        }
    }
}

impl Drop for Transfers {
    fn drop(&mut self) {
        self.finish(&mut |_| {});
    }
}

/// While `is_idle` is false, libusb owns `raw` and `buffer`. `Transfers` keeps the device open.
struct Transfer {
    raw: NonNull<ffi::libusb_transfer>,
    buffer: Vec<u8>,
    /// On the heap, so that the callback finds it wherever this struct has moved.
    is_idle: Arc<AtomicBool>,
}

// SAFETY: libusb lets any thread use a transfer, and nothing else points to this one.
unsafe impl Send for Transfer {}

impl Transfer {
    fn new(handle: &DeviceHandle<Context>, endpoint: u8, size: usize) -> Result<Self> {
        let length = i32::try_from(size).map_err(|_| Error::InvalidParam)?;
        let (mut buffer, is_idle) = (vec![0; size], Arc::new(AtomicBool::new(true)));
        // SAFETY: It has no precondition, and a null result is checked for.
        let raw = NonNull::new(unsafe { ffi::libusb_alloc_transfer(0) }).ok_or(Error::NoMem)?;
        let (data, flag) = (buffer.as_mut_ptr(), Arc::as_ptr(&is_idle).cast_mut().cast());
        // SAFETY: `raw` is valid. The buffer and the flag never move, and are freed only with it.
        unsafe {
            ffi::libusb_fill_bulk_transfer(
                raw.as_ptr(),
                handle.as_raw(),
                endpoint,
                data,
                length,
                on_end,
                flag,
                0,
            );
        }
        Ok(Self { raw, buffer, is_idle })
    }

    fn has_ended(&self) -> bool {
        self.is_idle.load(Ordering::Acquire)
    }

    fn submit(&mut self) -> Result<()> {
        assert!(self.is_idle.swap(false, Ordering::AcqRel));
        // SAFETY: It is filled in, was idle as just asserted, and its device is open.
        let code = unsafe { ffi::libusb_submit_transfer(self.raw.as_ptr()) };
        if code == LIBUSB_SUCCESS {
            return Ok(());
        }
        self.is_idle.store(true, Ordering::Release);
        Err(match code {
            LIBUSB_ERROR_NO_DEVICE => Error::NoDevice,
            LIBUSB_ERROR_NO_MEM => Error::NoMem,
            _ => Error::Io,
        })
    }

    fn cancel(&self) {
        // SAFETY: `raw` is valid. For one that has ended or is being cancelled, this only fails.
        unsafe { ffi::libusb_cancel_transfer(self.raw.as_ptr()) };
    }

    /// A transfer that failed still holds the good data that came before the failure.
    fn deliver(&self, deliver: &mut dyn FnMut(&[u8])) -> Result<()> {
        assert!(self.has_ended());
        // SAFETY: It has ended, as just asserted, so libusb no longer writes to it.
        let raw = unsafe { self.raw.as_ref() };
        let length = usize::try_from(raw.actual_length).unwrap_or(0).min(self.buffer.len());
        deliver(&self.buffer[..length]);
        match raw.status {
            LIBUSB_TRANSFER_COMPLETED | LIBUSB_TRANSFER_CANCELLED | LIBUSB_TRANSFER_TIMED_OUT => {
                Ok(())
            }
            LIBUSB_TRANSFER_NO_DEVICE => Err(Error::NoDevice),
            LIBUSB_TRANSFER_STALL => Err(Error::Pipe),
            LIBUSB_TRANSFER_OVERFLOW => Err(Error::Overflow),
            _ => Err(Error::Io),
        }
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        if self.has_ended() {
            // SAFETY: libusb is done with it, and no flag asks libusb to free the buffer too.
            unsafe { ffi::libusb_free_transfer(self.raw.as_ptr()) };
        } else {
            std::mem::forget((std::mem::take(&mut self.buffer), self.is_idle.clone()));
        }
    }
}

extern "system" fn on_end(raw: *mut ffi::libusb_transfer) {
    // SAFETY: libusb passes a submitted transfer, whose flag is not freed before it is set.
    let is_idle = unsafe { &*(*raw).user_data.cast::<AtomicBool>() };
    is_idle.store(true, Ordering::Release);
}
