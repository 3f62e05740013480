package io.nvmeof.target.spec;

import java.util.UUID;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** The data of a Connect command. */
public record ConnectData(UUID hostId, int controllerId, String subsystemNqn, String hostNqn) {
    public static final int BYTES = 1024;

    public static final int HOST_ID = 0; // 16
    public static final int CONTROLLER_ID = 16; // 2
    public static final int SUBSYSTEM_NQN = 256; // 256
    public static final int HOST_NQN = 512; // 256

    /** The controller ID that asks for a new controller. */
    public static final int ANY_CONTROLLER = 0xFFFF;

    public static final int MAX_CONTROLLER_ID = 0xFFEF;

    private static final int IN_DATA = 1 << 16;

    /** The result that goes with {@link Status#CONNECT_INVALID_PARAMETERS} for a field at this offset of the data. */
    public static int invalidInData(int offset) {
        return IN_DATA | offset;
    }

    /** The same for a field at this offset of the command, such as {@link Commands.Connect#SQ_SIZE}. */
    public static int invalidInCommand(int offset) {
        return offset;
    }

    /** A field with no NUL yields 256 bytes of text, which is too long for an NQN. */
    public static ConnectData decode(DirectBuffer buffer, int offset) {
        return new ConnectData(
                Fields.getUuid(buffer, offset + HOST_ID),
                Fields.getU16(buffer, offset + CONTROLLER_ID),
                Fields.getTerminated(buffer, offset + SUBSYSTEM_NQN, Nqn.FIELD_BYTES),
                Fields.getTerminated(buffer, offset + HOST_NQN, Nqn.FIELD_BYTES));
    }

    public void encode(MutableDirectBuffer buffer, int offset) {
        buffer.setMemory(offset, BYTES, (byte) 0);
        Fields.putUuid(buffer, offset + HOST_ID, hostId);
        buffer.putShort(offset + CONTROLLER_ID, (short) controllerId);
        Fields.putTerminated(buffer, offset + SUBSYSTEM_NQN, Nqn.FIELD_BYTES, subsystemNqn);
        Fields.putTerminated(buffer, offset + HOST_NQN, Nqn.FIELD_BYTES, hostNqn);
    }
}
