//! Letting `nohup` work.

/// `nohup` has SIGHUP ignored, which the handler for Ctrl-C would undo. So that signal is blocked
/// too, before there is another thread, and never arrives whatever is set for it later.
// No safe wrapper can ask for a signal's action without setting it.
#[allow(unsafe_code)]
pub fn keep_ignored() {
    // SAFETY: all zeros is a valid `sigaction` and a valid set, and the calls write to nothing else.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        let is_known = libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut action) == 0;
        if is_known && action.sa_sigaction == libc::SIG_IGN {
            let mut signals: libc::sigset_t = std::mem::zeroed();
            libc::sigemptyset(&raw mut signals);
            libc::sigaddset(&raw mut signals, libc::SIGHUP);
            libc::pthread_sigmask(libc::SIG_BLOCK, &raw const signals, std::ptr::null_mut());
        }
    }
}
