package io.nvmeof.target.server;

import static io.nvmeof.target.spec.Reservation.ACQUIRE;
import static io.nvmeof.target.spec.Reservation.CLEAR;
import static io.nvmeof.target.spec.Reservation.IGNORE_KEY;
import static io.nvmeof.target.spec.Reservation.PREEMPT;
import static io.nvmeof.target.spec.Reservation.PREEMPT_AND_ABORT;
import static io.nvmeof.target.spec.Reservation.REGISTER;
import static io.nvmeof.target.spec.Reservation.RELEASE;
import static io.nvmeof.target.spec.Reservation.REPLACE;
import static io.nvmeof.target.spec.Reservation.UNREGISTER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.target.fault.Fault;
import io.nvmeof.target.fault.FaultAction;
import io.nvmeof.target.fault.FaultRule;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.server.reservation.ReservationState;
import io.nvmeof.target.server.volume.Volume;
import io.nvmeof.target.spec.AdminOpcode;
import io.nvmeof.target.spec.Cns;
import io.nvmeof.target.spec.Feature;
import io.nvmeof.target.spec.Fields;
import io.nvmeof.target.spec.IdentifyNamespace;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.LogPage;
import io.nvmeof.target.spec.ReservationType;
import io.nvmeof.target.spec.Status;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.agrona.DirectBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReservationsTest {
    private static final int CONFLICT = 0x83;
    private static final int PERSIST = 3 << 30;
    private static final UUID SAMPLE_NAMESPACE = UUID.fromString("11111111-2222-4333-8444-555555555555");

    private final TwoPortRig rig = new TwoPortRig();
    private TestHost a;
    private TestHost b;

    private BlockDevice image;

    @TempDir
    Path folder;

    @BeforeEach
    void registerTwoHosts() throws IOException {
        a = rig.connect("a", 1);
        b = rig.connect("b", 2);
        assertThat(a.register(REGISTER, 0, 0xA)).isZero();
        assertThat(b.register(REGISTER, 0, 0xB)).isZero();
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @ParameterizedTest
    @CsvSource({"1,r,r", "2,-,-", "3,rw,r", "4,rw,-", "5,rw,r", "6,rw,-"})
    void eachTypeAdmitsWhomItShould(int type, String registrant, String stranger) throws IOException {
        assertThat(a.acquire(ACQUIRE, type, 0xA, 0)).isZero();
        assertThat(rightsOf(rig.connect("a", 2))).isEqualTo("rw");
        assertThat(rightsOf(b)).isEqualTo(registrant);
        assertThat(rightsOf(rig.connect("c", 1))).isEqualTo(stranger);
        assertThat(b.acquire(ACQUIRE, type, 0xB, 0)).isEqualTo(type >= 5 ? 0 : CONFLICT);
        assertThat(a.acquire(ACQUIRE, type % 6 + 1, 0xA, 0)).isEqualTo(CONFLICT);
        assertThat(a.release(RELEASE, type % 6 + 1, 0xA)).isEqualTo(Status.INVALID_FIELD);
        assertThat(a.release(RELEASE, type, 0xA)).isZero();
        assertThat(rightsOf(b)).isEqualTo("rw");
        assertThat(nextNotification(b)).isEqualTo(type >= 3 ? 2 : 0);
    }

    @Test
    void everyCommandThatChangesBlocksIsFenced() {
        a.acquire(ACQUIRE, 1, 0xA, 0);
        assertThat(b.run(TestHost.blocks(IoOpcode.WRITE_ZEROES, 0, 1, 0))).isEqualTo(CONFLICT);
        assertThat(b.run(TestHost.command(IoOpcode.FLUSH, 0, 0, 0))).isEqualTo(CONFLICT);
        assertThat(b.run(TestHost.command(IoOpcode.DATASET_MANAGEMENT, 0, 4, 16)))
                .isEqualTo(CONFLICT);
        assertThat(b.run(TestHost.command(IoOpcode.COPY, 0, 0, 32))).isEqualTo(CONFLICT);
        assertThat(rig.await(b.compareAndWrite(1, 0, 1))).containsExactly(Status.FUSED_COMMAND_FAILED, CONFLICT);
        Command format = b.admin(TestHost.command(AdminOpcode.FORMAT_NVM, 0, 0, 0));
        assertThat(Status.code(format.status())).isEqualTo(CONFLICT);
        assertThat(b.run(TestHost.blocks(IoOpcode.VERIFY, 0, 1, 0))).isZero();
    }

    @Test
    void wrongKeysChangeNothing() {
        ReservationState before = state();
        assertThat(a.register(REGISTER, 0, 0xC)).isEqualTo(CONFLICT);
        assertThat(a.register(REPLACE, 0xB, 0xC)).isEqualTo(CONFLICT);
        assertThat(a.register(UNREGISTER, 0xB, 0)).isEqualTo(CONFLICT);
        assertThat(a.acquire(ACQUIRE, 1, 0xB, 0)).isEqualTo(CONFLICT);
        assertThat(a.acquire(ACQUIRE, 7, 0xA, 0)).isEqualTo(Status.INVALID_FIELD);
        assertThat(a.release(CLEAR, 0, 0xB)).isEqualTo(CONFLICT);
        assertThat(a.register(REGISTER, 0, 0)).isEqualTo(CONFLICT);
        assertThat(a.register(REPLACE, 0xB, 0)).isEqualTo(CONFLICT);
        assertThat(state()).isEqualTo(before);
        assertThat(a.register(REPLACE | IGNORE_KEY, 0, 0xC)).isZero();
        assertThat(state().keys().values()).containsExactly(0xCL, 0xBL);
    }

    @Test
    void releaseAndClearTakeTheSixteenBytesThatLinux61Sends() {
        a.acquire(ACQUIRE, 2, 0xA, 0);
        assertThat(a.run(TestHost.withKeys(IoOpcode.RESERVATION_RELEASE, RELEASE | 2 << 8, 0xA, 0)))
                .isZero();
        assertThat(rightsOf(b)).isEqualTo("rw");
        assertThat(a.run(TestHost.withKeys(IoOpcode.RESERVATION_RELEASE, CLEAR, 0xA, 0)))
                .isZero();
        assertThat(state().keys()).isEmpty();
    }

    @Test
    void aNewKeyOfZeroUnregisters() {
        a.acquire(ACQUIRE, 2, 0xA, 0);
        assertThat(a.register(REPLACE, 0xA, 0)).isZero();
        assertThat(state().keys().values()).containsExactly(0xBL);
        assertThat(state().type()).isNull();
        assertThat(a.register(REGISTER, 0, 0)).as("once more").isZero();
        assertThat(b.register(REGISTER | IGNORE_KEY, 0, 0)).isZero();
        assertThat(state().keys()).isEmpty();
    }

    @Test
    void registeringWithIgnoreKeyReplacesTheKeyAndKeepsTheReservation() {
        a.acquire(ACQUIRE, 2, 0xA, 0);
        assertThat(a.register(REGISTER | IGNORE_KEY, 0, 0xC)).isZero();
        assertThat(state().keys().values()).containsExactly(0xCL, 0xBL);
        assertThat(rightsOf(b)).isEqualTo("-");
    }

    @Test
    void aDiskWithNoFileKeepsPersistentReservationsThroughAPowerLoss() throws IOException {
        assertThat(a.identify(Cns.NAMESPACE, 1).getByte(IdentifyNamespace.RESCAP))
                .isEqualTo((byte) 0xFF);
        assertThat(a.register(REGISTER | PERSIST, 0, 0xA)).isZero();
        a.acquire(ACQUIRE, 2, 0xA, 0);
        Fault power = rig.faults.add(FaultRule.of(FaultAction.POWER_LOSS));
        rig.await(power.cutPower());
        assertThat(rightsOf(rig.connect("b", 2))).isEqualTo("-");

        assertThat(rig.connect("a", 1).setFeature(Feature.RESERVATION_PERSISTENCE, 0))
                .isZero();
        rig.await(power.cutPower());
        assertThat(rightsOf(rig.connect("b", 2))).isEqualTo("rw");
    }

    @Test
    void preemptingTheHolderTakesItsPlaceAndTellsEveryone() throws IOException {
        TestHost c = rig.connect("c", 1);
        c.register(REGISTER, 0, 0xC);
        a.acquire(ACQUIRE, 1, 0xA, 0);
        CompletableFuture<Long> event = a.nextEvent(0);
        assertThat(b.acquire(PREEMPT, 2, 0xB, 0)).isEqualTo(Status.INVALID_FIELD);
        assertThat(b.acquire(PREEMPT, 2, 0xB, 0xA)).isZero();
        assertThat(rig.await(event)).isEqualTo(0x80_0006);
        assertThat(List.of(nextNotification(a), nextNotification(b), nextNotification(c)))
                .containsExactly(1, 0, 2);
        assertThat(rightsOf(a)).isEqualTo("-");

        DirectBuffer report = c.report();
        assertThat(report.getInt(0)).isEqualTo(4);
        assertThat(report.getByte(4)).isEqualTo((byte) 2);
        assertThat(report.getShort(5)).isEqualTo((short) 2);
        assertThat(report.getShort(64)).isEqualTo((short) b.controller.info().controllerId());
        assertThat(List.of(report.getByte(66), report.getByte(130))).containsExactly((byte) 1, (byte) 0);
        assertThat(report.getLong(72)).isEqualTo(0xB);
        assertThat(Fields.getUuid(report, 80)).isEqualTo(TwoPortRig.options("b").hostId());
        assertThat(c.run(TestHost.command(IoOpcode.RESERVATION_REPORT, 255, 0, 1024)))
                .as("the short layout")
                .isEqualTo(0x18);
    }

    @Test
    void pathsWithOneHostIdShareARegistrationWhateverTheirNames() throws IOException {
        UUID id = TwoPortRig.options("a").hostId();
        TestHost renamed = rig.connect(TwoPortRig.options("a").withHost("another name", id), 2, TwoPortRig.NQN);
        a.register(REGISTER, 0, 0xA);

        assertThat(renamed.acquire(ACQUIRE, 2, 0xA, 0)).isZero();
        assertThat(rightsOf(a)).isEqualTo("rw");
    }

    @Test
    void aReservationOfAllRegistrantsLastsUntilTheLastHasGone() {
        a.acquire(ACQUIRE, 6, 0xA, 0);
        assertThat(a.acquire(PREEMPT, 6, 0xA, 0xD)).isEqualTo(CONFLICT);
        a.register(UNREGISTER, 0xA, 0);
        assertThat(rightsOf(a)).isEqualTo("-");
        a.register(REGISTER, 0, 0xA);
        assertThat(a.acquire(PREEMPT, 5, 0xA, 0)).isZero();
        assertThat(rightsOf(b)).isEqualTo("r");
        a.register(UNREGISTER, 0xA, 0);
        assertThat(rightsOf(b)).isEqualTo("rw");
    }

    @Test
    void clearingIsNotifiedUnlessMasked() throws IOException {
        TestHost otherPath = rig.connect("b", 1);
        assertThat(otherPath.setFeature(Feature.RESERVATION_NOTIFICATION_MASK, 1 << 3))
                .isZero();
        assertThat(a.release(CLEAR, 0, 0xA)).isZero();
        assertThat(state().keys()).isEmpty();
        assertThat(List.of(nextNotification(b), nextNotification(b), nextNotification(otherPath)))
                .containsExactly(3, 0, 0);
    }

    @Test
    void noWriteOfTheVictimOutlastsPreemptAndAbort() {
        a.acquire(ACQUIRE, 1, 0xA, 0);
        rig.disk.writeDelay = Duration.ofSeconds(1);
        CompletableFuture<Integer> running = a.send(TestHost.blocks(IoOpcode.WRITE, 0, 1, 7));
        rig.settle();
        CompletableFuture<Integer> preemption =
                b.send(TestHost.withKeys(IoOpcode.RESERVATION_ACQUIRE, PREEMPT_AND_ABORT | 1 << 8, 0xB, 0xA));
        rig.settle();
        CompletableFuture<Integer> late = a.send(TestHost.blocks(IoOpcode.WRITE, 0, 1, 8));
        assertThat(rig.await(preemption)).isZero();
        assertThat(rig.disk.inFlight).isZero();
        assertThat(List.of(rig.await(running), rig.await(late))).containsExactly(0, CONFLICT);
        assertThat(rig.disk.firstByteOf(0)).isEqualTo(7);
    }

    @Test
    void onlyWhatAHostAskedToPersistComesBack() throws IOException {
        Path file = folder.resolve("disk.reservations");
        reopenWith(file);
        a.register(REGISTER, 0, 0xA);
        assertThat(file).doesNotExist();
        b.register(REGISTER | PERSIST, 0, -1);
        a.acquire(ACQUIRE, 2, 0xA, 0);
        ReservationState saved = state();
        reopenWith(file);
        assertThat(state()).isEqualTo(saved);
        assertThat(rightsOf(b)).isEqualTo("-");
        assertThat(a.admin(TestHost.command(AdminOpcode.GET_FEATURES, 0x83, 0, 0))
                        .result())
                .isOne();
        assertThat(a.setFeature(Feature.RESERVATION_PERSISTENCE, 0)).isZero();
        reopenWith(file);
        assertThat(state().keys()).isEmpty();
    }

    @Test
    void aChangeThatCannotBeSavedDoesNotHappen() throws IOException {
        Path file = folder.resolve("disk.reservations");
        reopenWith(file);
        a.register(REGISTER | PERSIST, 0, 0xA);
        Files.writeString(file, "nvmeof reservations 2\n");
        assertThat(a.acquire(ACQUIRE, 2, 0xA, 0)).isEqualTo(Status.INTERNAL_ERROR);
        assertThat(rightsOf(b)).isEqualTo("rw");
        assertThat(file).hasContent("nvmeof reservations 2");
    }

    @Test
    void readsVersion1AndRefusesWhatItCannotTrust() throws IOException {
        Path file = folder.resolve("sample.reservations");
        try (InputStream sample = getClass().getResourceAsStream("version-1.reservations")) {
            Files.copy(sample, file);
        }
        Map<UUID, Long> keys = Map.of(new UUID(0, 1), 0xAL, new UUID(0, 2), -2L);
        assertThat(open(file, SAMPLE_NAMESPACE).reservations())
                .isEqualTo(new ReservationState(7, true, keys, ReservationType.EXCLUSIVE_ACCESS, new UUID(0, 2)));
        assertThatThrownBy(() -> open(file, new UUID(1, 1)))
                .hasMessageContainingAll(file.toString(), "belongs to the namespace");
        String text = Files.readString(file);
        Map<String, String> causes = Map.of(
                text.replace("generation 7", "generation 8"), "damaged",
                text.substring(0, 100), "damaged",
                text.replace("reservations 1", "reservations 2"), "newer nvmeof");
        for (Map.Entry<String, String> bad : causes.entrySet()) {
            Files.writeString(file, bad.getKey());
            assertThatThrownBy(() -> open(file, SAMPLE_NAMESPACE))
                    .hasMessageContainingAll(file.toString(), bad.getValue());
        }
    }

    private void reopenWith(Path file) throws IOException {
        rig.await(rig.subsystem.removeNamespace(1));
        rig.disk.reservations = open(file, SAMPLE_NAMESPACE).device().reservations();
        rig.disk.identity = SAMPLE_NAMESPACE;
        rig.subsystem.addNamespace(1, rig.disk);
    }

    /** The file is that of an image beside it. */
    private Volume open(Path file, UUID disk) throws IOException {
        closeImage();
        Path path = file.resolveSibling(file.getFileName().toString().replace(".reservations", ""));
        image = Images.open(path, ImageOptions.defaults().withSizeBytes(4096).withIdentity(disk));
        return rig.registry.volumes().open(image);
    }

    @AfterEach
    void closeImage() throws IOException {
        if (image != null) {
            image.close();
        }
    }

    private ReservationState state() {
        return rig.subsystem.namespace(1).volume().reservations();
    }

    private static String rightsOf(TestHost host) {
        List<Integer> statuses = List.of(host.read(), host.write(1));
        return Map.of(List.of(0, 0), "rw", List.of(0, CONFLICT), "r", List.of(CONFLICT, CONFLICT), "-")
                .get(statuses);
    }

    private static int nextNotification(TestHost host) {
        return host.log(LogPage.RESERVATION_NOTIFICATION, 64).getByte(8);
    }
}
