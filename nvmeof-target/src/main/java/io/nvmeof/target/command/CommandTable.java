package io.nvmeof.target.command;

import io.nvmeof.target.core.Command;
import io.nvmeof.target.spec.LogPage;
import org.agrona.MutableDirectBuffer;
import org.jspecify.annotations.Nullable;

/** Commands by opcode. Dispatch and the effects log both read it, so they cannot disagree. */
final class CommandTable {
    private static final int OPCODES = 1 << Byte.SIZE;

    private final @Nullable Command[] commands = new Command[OPCODES];
    private final int[] effects = new int[OPCODES];

    CommandTable add(int opcode, Command command) {
        return add(opcode, command, 0);
    }

    CommandTable add(int opcode, Command command, int commandEffects) {
        commands[opcode] = command;
        effects[opcode] = LogPage.Effects.SUPPORTED | commandEffects;
        return this;
    }

    @Nullable
    Command find(int opcode) {
        return commands[opcode];
    }

    void writeEffects(MutableDirectBuffer page, int offset) {
        for (int opcode = 0; opcode < OPCODES; opcode++) {
            page.putInt(offset + opcode * Integer.BYTES, effects[opcode]);
        }
    }
}
