package io.nvmeof.target.server.command;

import io.nvmeof.target.server.reservation.Access;
import io.nvmeof.target.spec.LogPage;
import java.util.Arrays;
import java.util.Objects;
import org.agrona.MutableDirectBuffer;
import org.jspecify.annotations.Nullable;

/** Commands by opcode. Dispatch, reservations, Identify and the effects log all read it, so they cannot disagree. */
public final class CommandTable {
    /**
     * One command.
     *
     * @param capability its bit in Identify's ONCS or OACS field, or zero if it is mandatory
     */
    record Row(Command command, Access access, int capability) {}

    private static final int OPCODES = 1 << Byte.SIZE;

    private final @Nullable Row[] rows = new Row[OPCODES];
    private final int[] effects = new int[OPCODES];

    public CommandTable add(int opcode, Command command) {
        return add(opcode, command, Access.NONE, 0, 0);
    }

    public CommandTable add(int opcode, Command command, Access access, int commandEffects, int capability) {
        rows[opcode] = new Row(command, access, capability);
        effects[opcode] = LogPage.Effects.SUPPORTED | commandEffects;
        return this;
    }

    public int capabilities() {
        return Arrays.stream(rows)
                .filter(Objects::nonNull)
                .mapToInt(Row::capability)
                .reduce(0, (all, one) -> all | one);
    }

    public void writeEffects(MutableDirectBuffer page, int offset) {
        for (int opcode = 0; opcode < OPCODES; opcode++) {
            page.putInt(offset + opcode * Integer.BYTES, effects[opcode]);
        }
    }

    @Nullable
    Row find(int opcode) {
        return rows[opcode];
    }
}
