package io.nvmeof.target.spec;

import java.util.Optional;

/** The fields of the four reservation commands, of their data, and of the notification log. */
public final class Reservation {
    public static final int ACTION = 40;
    public static final int TYPE = 41;
    private static final int PERSISTENCE = 43;
    public static final int REPORT_DWORDS = 40;
    public static final int REPORT_OPTIONS = 44;

    // The actions of Register.
    public static final int REGISTER = 0;
    public static final int UNREGISTER = 1;
    public static final int REPLACE = 2;

    // The actions of Acquire.
    public static final int ACQUIRE = 0;
    public static final int PREEMPT = 1;
    public static final int PREEMPT_AND_ABORT = 2;

    // The actions of Release.
    public static final int RELEASE = 0;
    public static final int CLEAR = 1;

    /** Beside the action. */
    public static final int IGNORE_KEY = 1 << 3;

    // What Register does to persistence through power loss.
    public static final int KEEP_PERSISTENCE = 0;
    public static final int STOP_PERSISTING = 2;
    public static final int PERSIST = 3;

    // In the data. Release has only the first key; the second is the new key, or the one to preempt.
    public static final int CURRENT_KEY = 0;
    public static final int OTHER_KEY = 8;

    private static final int ACTION_MASK = 0x7;
    private static final int PERSISTENCE_SHIFT = 6;
    private static final int EXTENDED_REPORT = 1;

    private Reservation() {}

    public static int action(Sqe sqe) {
        return sqe.u8(ACTION) & ACTION_MASK;
    }

    public static boolean ignoresKey(Sqe sqe) {
        return (sqe.u8(ACTION) & IGNORE_KEY) != 0;
    }

    public static Optional<ReservationType> type(Sqe sqe) {
        return ReservationType.ofCode(sqe.u8(TYPE));
    }

    public static int persistence(Sqe sqe) {
        return sqe.u8(PERSISTENCE) >>> PERSISTENCE_SHIFT;
    }

    public static long reportBytes(Sqe sqe) {
        return (Integer.toUnsignedLong(sqe.i32(REPORT_DWORDS)) + 1) * Integer.BYTES;
    }

    public static boolean wantsExtendedReport(Sqe sqe) {
        return (sqe.u8(REPORT_OPTIONS) & EXTENDED_REPORT) != 0;
    }

    /** The answer to Report, in its extended layout: a header, then an entry of the same length for each registrant. */
    public static final class Report {
        public static final int ENTRY_BYTES = 64;

        public static final int GENERATION = 0; // 4
        public static final int TYPE = 4;
        public static final int ENTRY_COUNT = 5; // 2
        public static final int PERSISTENT = 9;

        public static final int CONTROLLER_ID = 0; // 2
        public static final int HOLDS = 2;
        public static final int KEY = 8; // 8
        public static final int HOST_ID = 16; // 16

        private Report() {}
    }

    /** The reservation notification log, which shows one notification at a time. */
    public static final class Notification {
        public static final int BYTES = 64;

        public static final int COUNT = 0; // 8
        public static final int KIND = 8;
        public static final int MORE_AVAILABLE = 9;
        public static final int NSID = 12; // 4

        // The kinds, which are also the numbers of the bits that mask them.
        public static final int REGISTRATION_PREEMPTED = 1;
        public static final int RESERVATION_RELEASED = 2;
        public static final int RESERVATION_PREEMPTED = 3;

        public static final int ALL_MASKED =
                1 << REGISTRATION_PREEMPTED | 1 << RESERVATION_RELEASED | 1 << RESERVATION_PREEMPTED;

        private Notification() {}
    }
}
