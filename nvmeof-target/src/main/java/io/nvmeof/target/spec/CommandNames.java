package io.nvmeof.target.spec;

import java.util.HexFormat;
import java.util.Map;

/** What users call the commands. */
public final class CommandNames {
    private static final Map<Integer, String> FABRICS = Map.of(
            FabricsType.PROPERTY_SET, "property-set",
            FabricsType.CONNECT, "connect",
            FabricsType.PROPERTY_GET, "property-get",
            FabricsType.AUTHENTICATION_SEND, "authentication-send",
            FabricsType.AUTHENTICATION_RECEIVE, "authentication-receive");

    private static final Map<Integer, String> ADMIN = Map.of(
            AdminOpcode.GET_LOG_PAGE, "get-log-page",
            AdminOpcode.IDENTIFY, "identify",
            AdminOpcode.ABORT, "abort",
            AdminOpcode.SET_FEATURES, "set-features",
            AdminOpcode.GET_FEATURES, "get-features",
            AdminOpcode.ASYNC_EVENT_REQUEST, "async-event-request",
            AdminOpcode.KEEP_ALIVE, "keep-alive",
            AdminOpcode.FORMAT_NVM, "format-nvm");

    private static final Map<Integer, String> IO = Map.ofEntries(
            Map.entry(IoOpcode.FLUSH, "flush"),
            Map.entry(IoOpcode.WRITE, "write"),
            Map.entry(IoOpcode.READ, "read"),
            Map.entry(IoOpcode.COMPARE, "compare"),
            Map.entry(IoOpcode.WRITE_ZEROES, "write-zeroes"),
            Map.entry(IoOpcode.DATASET_MANAGEMENT, "dataset-management"),
            Map.entry(IoOpcode.VERIFY, "verify"),
            Map.entry(IoOpcode.RESERVATION_REGISTER, "reservation-register"),
            Map.entry(IoOpcode.RESERVATION_REPORT, "reservation-report"),
            Map.entry(IoOpcode.RESERVATION_ACQUIRE, "reservation-acquire"),
            Map.entry(IoOpcode.RESERVATION_RELEASE, "reservation-release"),
            Map.entry(IoOpcode.COPY, "copy"));

    private CommandNames() {}

    /** One that the target does not know is named by its number, such as {@code 0xc1} or {@code fabrics-0x08}. */
    public static String of(Sqe sqe, boolean onIoQueue) {
        if (sqe.isFabrics()) {
            return lookUp(FABRICS, sqe.fabricsType(), "fabrics-0x");
        }
        return lookUp(onIoQueue ? IO : ADMIN, sqe.opcode(), "0x");
    }

    private static String lookUp(Map<Integer, String> names, int code, String unknownPrefix) {
        String name = names.get(code);
        return name != null ? name : unknownPrefix + HexFormat.of().toHexDigits((byte) code);
    }
}
