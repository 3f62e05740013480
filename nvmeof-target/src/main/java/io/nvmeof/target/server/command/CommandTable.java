package io.nvmeof.target.server.command;

import io.nvmeof.target.server.reservation.Access;
import io.nvmeof.target.spec.LogPage;
import org.agrona.MutableDirectBuffer;
import org.jspecify.annotations.Nullable;

/** Commands by opcode. Dispatch, the reservation checks and the effects log all read it, so they cannot disagree. */
public final class CommandTable {
    private static final int OPCODES = 1 << Byte.SIZE;

    private final @Nullable Command[] commands = new Command[OPCODES];
    private final int[] effects = new int[OPCODES];
    private final Access[] accesses = new Access[OPCODES];

    public CommandTable add(int opcode, Command command) {
        return add(opcode, command, Access.NONE, 0);
    }

    public CommandTable add(int opcode, Command command, Access access, int commandEffects) {
        accesses[opcode] = access;
        commands[opcode] = command;
        effects[opcode] = LogPage.Effects.SUPPORTED | commandEffects;
        return this;
    }

    @Nullable
    Command find(int opcode) {
        return commands[opcode];
    }

    /** For an opcode that has a command. */
    Access access(int opcode) {
        return accesses[opcode];
    }

    public void writeEffects(MutableDirectBuffer page, int offset) {
        for (int opcode = 0; opcode < OPCODES; opcode++) {
            page.putInt(offset + opcode * Integer.BYTES, effects[opcode]);
        }
    }
}
