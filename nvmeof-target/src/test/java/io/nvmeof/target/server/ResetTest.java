package io.nvmeof.target.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.host.RawQueue;
import io.nvmeof.target.spec.AdminOpcode;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.ConnectData;
import io.nvmeof.target.spec.Feature;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.Property;
import io.nvmeof.target.spec.Status;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** One admin queue goes through many resets and shutdowns, with commands under way, beside another host. */
final class ResetTest {
    private static final int ROUNDS = 200;
    private static final int ENTRIES = 32;
    private static final int ENABLED = Property.CC_ENTRY_SIZES | Property.CC_ENABLE;
    private static final int SHUT_DOWN = ENABLED | Property.CC_SHUTDOWN_NORMAL;
    private static final HostOptions OPTIONS = TwoPortRig.options("resetting");

    private final TwoPortRig rig = new TwoPortRig();
    private final Initiator initiator = rig.newInitiator();
    private final TestHost bystander = rig.connect("bystander", 1);
    private final RawQueue admin = initiator.openRawQueue(rig.endpoint(1), 0, ENTRIES, OPTIONS);
    private final int controllerId =
            (int) connect(admin, 0, ConnectData.ANY_CONTROLLER).check().result();

    ResetTest() throws IOException {
        rig.disk.writeDelay = Duration.ofMillis(5);
    }

    @AfterEach
    void theBystanderNoticedNothing() {
        assertThat(bystander.read()).isZero();
        rig.close();
    }

    @Test
    void eachResetWaitsForOldWritesAndForgetsQueuesAndFeatures() throws IOException {
        for (int round = 1; round < ROUNDS; round++) {
            configure(ENABLED);
            assertThat(writeCacheSetting()).isOne();
            Command noCache = new Command();
            Commands.Features.encodeSet(noCache.sqe(), Feature.VOLATILE_WRITE_CACHE, 0);
            admin.execute(noCache).check();
            RawQueue io = startWrite(round % 100);

            configure(0);
            assertThat(status()).as("while the write runs").isEqualTo(Property.CSTS_READY);
            rig.settle();

            assertThat(status()).isZero();
            assertThat(rig.disk.firstByteOf(0)).isEqualTo(round % 100);
            assertThat(io.whenEnded()).isDone();
        }
    }

    @Test
    void eachShutdownCompletesAfterItsWritesAndAdmitsNoQueueUntilAReset() throws IOException {
        for (int round = 1; round < ROUNDS; round++) {
            configure(ENABLED);
            startWrite(round % 100);

            configure(SHUT_DOWN);
            assertThat(status()).isEqualTo(Property.CSTS_READY | Property.CSTS_SHUTDOWN_OCCURRING);
            rig.time.runFor(Duration.ofMillis(20));

            assertThat(status()).isEqualTo(Property.CSTS_READY | Property.CSTS_SHUTDOWN_COMPLETE);
            assertThat(rig.disk.firstByteOf(0)).isEqualTo(round % 100);
            try (RawQueue late = initiator.openRawQueue(rig.endpoint(1), 1, ENTRIES, OPTIONS)) {
                assertThat(Status.code(connect(late, 1, controllerId).status()))
                        .isEqualTo(Status.COMMAND_SEQUENCE_ERROR);
            }
            configure(0);
        }
    }

    @Test
    void theLastValueCountsHoweverFastTheyFollowEachOther() throws IOException {
        SplittableRandom random = new SplittableRandom(1);
        List<Integer> values = List.of(0, ENABLED, SHUT_DOWN);
        for (int round = 1; round < ROUNDS; round++) {
            configure(0);
            rig.time.runFor(Duration.ofMillis(20));
            configure(ENABLED);
            assertThat(status()).isEqualTo(Property.CSTS_READY);
            startWrite(1);
            for (int left = random.nextInt(4); left > 0; left--) {
                configure(values.get(random.nextInt(values.size())));
            }

            configure(0);
            configure(ENABLED);
            boolean shutsDown = random.nextBoolean();
            if (shutsDown) {
                configure(SHUT_DOWN);
            }
            rig.time.runFor(Duration.ofMillis(20));

            assertThat(status()).isEqualTo(Property.CSTS_READY | (shutsDown ? Property.CSTS_SHUTDOWN_COMPLETE : 0));
        }
    }

    @Test
    void aFormatThatWaitsThroughAResetErasesNothing() throws IOException {
        rig.disk.fill(0, 5);
        configure(ENABLED);
        CompletableFuture<Boolean> gate = new CompletableFuture<>();
        var _ = rig.subsystem.namespace(1).volume().quiesce(() -> gate);
        CompletableFuture<Command> format = admin.executeAsync(TestHost.command(AdminOpcode.FORMAT_NVM, 0, 0, 0));

        configure(0);
        configure(ENABLED);
        gate.complete(true);

        assertThat(Status.code(rig.await(format).status())).isEqualTo(Status.ABORT_REQUESTED);
        assertThat(rig.disk.firstByteOf(0)).isEqualTo(5);
    }

    @Test
    void shutdownsShareAFlushThatHasNotStarted() throws IOException {

        CompletableFuture<Boolean> gate = new CompletableFuture<>();
        var _ = rig.subsystem.namespace(1).volume().quiesce(() -> gate);
        for (int round = 0; round < 10; round++) {
            try (RawQueue passing = initiator.openRawQueue(rig.endpoint(1), 0, ENTRIES, OPTIONS)) {
                connect(passing, 0, ConnectData.ANY_CONTROLLER).check();
                passing.execute(new Command().setProperty(Property.CC, SHUT_DOWN))
                        .check();
            }
        }

        gate.complete(true);
        rig.time.runFor(Duration.ofSeconds(1));
        assertThat(rig.disk.flushes).isOne();

        configure(SHUT_DOWN);
        rig.settle();
        assertThat(rig.disk.flushes).isEqualTo(2);
    }

    /** Returns when the write is at the disk. */
    private RawQueue startWrite(int value) throws IOException {
        RawQueue io = initiator.openRawQueue(rig.endpoint(1), 1, ENTRIES, OPTIONS);
        connect(io, 1, controllerId).check();
        var _ = io.executeAsync(TestHost.blocks(IoOpcode.WRITE, 0, 1, value));
        assertThat(rig.time.runUntil(() -> rig.disk.inFlight > 0, Duration.ofMillis(1)))
                .isTrue();
        return io;
    }

    private long writeCacheSetting() throws IOException {
        Command command = new Command();
        Commands.Features.encodeGet(command.sqe(), Feature.VOLATILE_WRITE_CACHE);
        return admin.execute(command).check().result();
    }

    private void configure(int value) throws IOException {
        admin.execute(new Command().setProperty(Property.CC, value)).check();
    }

    private long status() throws IOException {
        return admin.execute(new Command().getProperty(Property.CSTS)).check().result();
    }

    private static Command connect(RawQueue queue, int queueId, int controllerId) throws IOException {
        ConnectData data = new ConnectData(OPTIONS.hostId(), controllerId, TwoPortRig.NQN, OPTIONS.hostNqn());
        return queue.execute(new Command().connect(queueId, ENTRIES - 1, 0, data));
    }
}
