package io.nvmeof.target.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.spec.AdminOpcode;
import io.nvmeof.target.spec.Commands.ReadWrite;
import io.nvmeof.target.spec.Feature;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.agrona.DirectBuffer;

/** One controller as its host sees it. Commands are for namespace 1 unless they are changed. */
final class TestHost {
    final Controller controller;
    private final TwoPortRig rig;

    TestHost(TwoPortRig rig, Controller controller) {
        this.rig = rig;
        this.controller = controller;
    }

    /** A command on blocks, with data of one value if its opcode moves any. */
    static Command blocks(int opcode, long lba, int count, int value) {
        Command command = new Command().start(opcode, 1);
        ReadWrite.encode(command.sqe(), opcode, 1, lba, count, 0);
        if (command.sqe().sendsData() || command.sqe().returnsData()) {
            command.data(
                    Arena.ofAuto().allocate((long) count * VirtualDisk.BLOCK).fill((byte) value));
        }
        return command;
    }

    static Command half(int fuse, int count, int value) {
        Command command = blocks(fuse == Sqe.FUSE_FIRST ? IoOpcode.COMPARE : IoOpcode.WRITE, 0, count, value);
        command.sqe().flags(Sqe.USES_SGL | fuse);
        return command;
    }

    static Command command(int opcode, int dword10, int dword11, int dataBytes) {
        Command command = new Command().start(opcode, 1);
        command.sqe().dword(10, dword10).dword(11, dword11);
        return dataBytes == 0 ? command : command.data(Arena.ofAuto().allocate(dataBytes));
    }

    static Command withKeys(int opcode, int dword10, long... keys) {
        Command command = command(opcode, dword10, 0, keys.length * Long.BYTES);
        command.data().copyFrom(MemorySegment.ofArray(keys));
        return command;
    }

    CompletableFuture<Integer> send(Command command) {
        return controller.ioQueues().getFirst().executeAsync(command).thenApply(done -> Status.code(done.status()));
    }

    int run(Command command) {
        return rig.await(send(command));
    }

    /** Sends the commands one straight after the other, and returns their statuses. */
    CompletableFuture<List<Integer>> sendTogether(Command first, Command second) {
        CompletableFuture<Integer> firstStatus = send(first);
        return firstStatus.thenCombine(send(second), List::of);
    }

    CompletableFuture<List<Integer>> compareAndWrite(int count, int expected, int replacement) {
        return sendTogether(half(Sqe.FUSE_FIRST, count, expected), half(Sqe.FUSE_SECOND, count, replacement));
    }

    int read() {
        return run(blocks(IoOpcode.READ, 0, 1, 0));
    }

    int write(int value) {
        return run(blocks(IoOpcode.WRITE, 0, 1, value));
    }

    Command admin(Command command) {
        return rig.await(controller.adminQueue().executeAsync(command));
    }

    DirectBuffer adminData(Command command) {
        assertThat(admin(command).status()).isZero();
        return command.dataBuffer();
    }

    DirectBuffer log(int logId, int bytes) {
        return adminData(new Command().getLog(logId, 0, 0, bytes));
    }

    DirectBuffer identify(int cns, int nsid) {
        return adminData(new Command().identify(cns, nsid));
    }

    int setFeature(int feature, int value) {
        return Status.code(
                admin(command(AdminOpcode.SET_FEATURES, feature, value, 0)).status());
    }

    /** Enables these events, and completes with the next one. */
    CompletableFuture<Long> nextEvent(int enabledBits) {
        assertThat(setFeature(Feature.ASYNC_EVENT_CONFIGURATION, enabledBits)).isZero();
        Command request = new Command().start(AdminOpcode.ASYNC_EVENT_REQUEST, 0);
        return controller.adminQueue().executeAsync(request).thenApply(Command::result);
    }

    int register(int dword10, long currentKey, long newKey) {
        return run(withKeys(IoOpcode.RESERVATION_REGISTER, dword10, currentKey, newKey));
    }

    int acquire(int action, int type, long key, long victimKey) {
        return run(withKeys(IoOpcode.RESERVATION_ACQUIRE, action | type << 8, key, victimKey));
    }

    int release(int action, int type, long key) {
        return run(withKeys(IoOpcode.RESERVATION_RELEASE, action | type << 8, key));
    }

    DirectBuffer report() {
        Command command = command(IoOpcode.RESERVATION_REPORT, 255, 1, 1024);
        assertThat(run(command)).isZero();
        return command.dataBuffer();
    }
}
