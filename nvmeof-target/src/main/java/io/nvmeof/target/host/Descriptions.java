package io.nvmeof.target.host;

import io.nvmeof.target.spec.CommandKind;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.ConnectData;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Printable;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import java.math.BigDecimal;
import java.util.Map;

/** Puts commands, refusals and times into words for errors. */
final class Descriptions {
    private static final int NANOS_DIGITS = 9;
    private static final Map<Integer, String> CONNECT_FIELDS = Map.of(
            ConnectData.invalidInCommand(Commands.Connect.SQ_SIZE), "the queue size",
            ConnectData.invalidInCommand(Commands.Connect.QUEUE_ID), "the queue ID",
            ConnectData.invalidInData(ConnectData.CONTROLLER_ID), "the controller ID",
            ConnectData.invalidInData(ConnectData.HOST_NQN), "the host NQN");

    private Descriptions() {}

    static String of(Sqe sqe, boolean onAdminQueue) {
        CommandKind kind = CommandKind.of(sqe, onAdminQueue ? 0 : 1);
        if (kind == null) {
            return unknown(sqe, onAdminQueue);
        }
        if (kind == CommandKind.GET_LOG_PAGE) {
            return kind.title() + " 0x" + Integer.toHexString(Commands.GetLog.logId(sqe));
        }
        return kind.namesBlocks() ? kind.title() + range(sqe) : kind.title();
    }

    static String seconds(long nanos) {
        return BigDecimal.valueOf(nanos, NANOS_DIGITS).stripTrailingZeros().toPlainString() + " s";
    }

    static String refusal(Command connect, Endpoint endpoint, ConnectData sent) {
        int code = Status.code(connect.status());
        int field = (int) connect.result();
        String subsystem = "'" + Printable.of(sent.subsystemNqn()) + "'";
        if (code == Status.HOST_PATH_ERROR || code == Status.HOST_ABORTED) {
            return connect.describeOutcome();
        }
        if (code == Status.CONNECT_INVALID_HOST) {
            return endpoint + " does not let the host '" + Printable.of(sent.hostNqn()) + "' use " + subsystem;
        }
        if (LostControllers.refusesField(connect, ConnectData.SUBSYSTEM_NQN)) {
            return endpoint + " has no subsystem " + subsystem + "; `nvmeof discover " + endpoint + "` lists them";
        }
        String fieldName = CONNECT_FIELDS.getOrDefault(field, "field 0x" + Integer.toHexString(field));
        String detail = code == Status.CONNECT_INVALID_PARAMETERS ? ", about " + fieldName : "";
        return endpoint + " refused queue " + Commands.Connect.queueId(connect.sqe()) + " of " + subsystem + ": "
                + Status.describe(code) + detail;
    }

    private static String unknown(Sqe sqe, boolean onAdminQueue) {
        if (sqe.isFabrics()) {
            return "fabrics command 0x" + Integer.toHexString(sqe.fabricsType());
        }
        return (onAdminQueue ? "admin" : "I/O") + " command 0x" + Integer.toHexString(sqe.opcode());
    }

    private static String range(Sqe sqe) {
        int blocks = Commands.ReadWrite.blockCount(sqe);
        return " of " + blocks + (blocks == 1 ? " block" : " blocks") + " at LBA "
                + Long.toUnsignedString(Commands.ReadWrite.startLba(sqe));
    }
}
