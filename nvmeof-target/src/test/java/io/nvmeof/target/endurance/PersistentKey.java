package io.nvmeof.target.endurance;

import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.Reservation;
import io.nvmeof.target.spec.Reservation.Report;
import java.io.IOException;
import java.lang.foreign.Arena;

/** The reservation key of a namespace's only registrant. */
final class PersistentKey {
    private static final int PERSIST_IN_DWORD = Reservation.PERSIST << 30;
    private static final int EXTENDED_REPORT = 1;
    private static final int REPORT_BYTES = 2 * Report.ENTRY_BYTES;

    private PersistentKey() {}

    /** Registers this key in place of any other, to last through a power loss. */
    static Command register(int nsid, long key) {
        Command command = new Command().start(IoOpcode.RESERVATION_REGISTER, nsid);
        command.sqe()
                .dword(
                        Reservation.ACTION / Integer.BYTES,
                        Reservation.REPLACE | Reservation.IGNORE_KEY | PERSIST_IN_DWORD);
        command.data(Arena.ofAuto().allocate(2L * Long.BYTES));
        command.dataBuffer().putLong(Reservation.OTHER_KEY, key);
        return command;
    }

    /** Zero if nobody is registered. */
    static long read(Controller controller, int nsid) throws IOException {
        Command report = new Command().start(IoOpcode.RESERVATION_REPORT, nsid);
        report.sqe().dword(Reservation.REPORT_DWORDS / Integer.BYTES, REPORT_BYTES / Integer.BYTES - 1);
        report.sqe().dword(Reservation.REPORT_OPTIONS / Integer.BYTES, EXTENDED_REPORT);
        report.data(Arena.ofAuto().allocate(REPORT_BYTES));
        controller.ioQueues().getFirst().execute(report).check();
        return report.dataBuffer().getLong(Report.ENTRY_BYTES + Report.KEY);
    }
}
