package io.nvmeof.target.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.spec.AdminOpcode;
import io.nvmeof.target.spec.Cqe;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.SglType;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** A host's queue that sends anything, and holds the target's answers to what was sent. */
abstract class HostQueue {
    /** A command as it went out. */
    static final class Sent {
        final Sqe sqe;
        final MemorySegment data;
        final int capsuleDataBytes;
        boolean answered;
        int status;
        long result;

        Sent(Sqe sqe, MemorySegment data, int capsuleDataBytes) {
            this.sqe = sqe;
            this.data = data;
            this.capsuleDataBytes = capsuleDataBytes;
        }

        boolean succeeded() {
            return answered && status == Status.SUCCESS;
        }
    }

    private static final int MAX_CAPSULE_DATA_BYTES = 9000;

    final int id;
    final int entries;
    /** By command ID. */
    final List<Sent> sent = new ArrayList<>();
    /** False once the target may have read other commands than those that were meant. */
    boolean isInStep = true;

    HostQueue(int id, int entries) {
        this.id = id;
        this.entries = entries;
    }

    /** Gives the command an SGL for data that stays here, and returns where that data now is. */
    abstract MemorySegment offer(Capsule capsule, Input input);

    abstract void transmit(Sent command, Input input);

    /** Does something that only this transport can do wrong. */
    abstract void misbehave(Input input);

    /** Does all that it has put off. */
    abstract void catchUp();

    abstract boolean isOpen();

    abstract void close();

    final Sent send(Capsule capsule, Input input) {
        Sqe sqe = capsule.sqe();
        boolean inCapsule = sqe.sendsData() && capsule.dataBytes() <= MAX_CAPSULE_DATA_BYTES && input.oneIn(3);
        MemorySegment data = capsule.data();
        if (inCapsule) {
            sqe.sgl(SglType.IN_CAPSULE, 0, capsule.dataBytes());
        } else {
            data = offer(capsule, input);
        }
        if (input.oneIn(4)) {
            input.damage(sqe.buffer(), Sqe.BYTES, ByteOrder.LITTLE_ENDIAN);
        }
        int capsuleDataBytes = inCapsule ? capsule.dataBytes() : 0;
        return sendAsItIs(sqe, data, input.oneIn(16) ? capsuleDataBytes / 2 : capsuleDataBytes, input);
    }

    final Sent sendAsItIs(Sqe sqe, MemorySegment data, int capsuleDataBytes, Input input) {
        Sent command = new Sent(sqe.commandId(sent.size()), data, capsuleDataBytes);
        sent.add(command);
        transmit(command, input);
        return command;
    }

    final void onCompletion(Cqe cqe) {
        if (!isInStep) {
            return;
        }
        Sent command = sent.get(cqe.commandId());
        assertThat(command.answered).as("answered twice").isFalse();
        command.answered = true;
        command.status = cqe.status();
        command.result = cqe.result();
        Sqe sqe = command.sqe;
        if (command.succeeded() && sqe.opcode() == IoOpcode.WRITE && sqe.sglType() == SglType.IN_CAPSULE) {
            assertThat(sqe.sglAddress())
                    .as("a write's data lies within its capsule")
                    .isBetween(0L, command.capsuleDataBytes - sqe.sglLength());
        }
    }

    /** Only an event request may wait for good. */
    final boolean isOwedAnAnswer() {
        return isOpen()
                && isInStep
                && sent.stream()
                        .anyMatch(each -> !each.answered && each.sqe.opcode() != AdminOpcode.ASYNC_EVENT_REQUEST);
    }
}
