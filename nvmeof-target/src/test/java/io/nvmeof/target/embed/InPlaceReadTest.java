package io.nvmeof.target.embed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.ImageOptions;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.target.app.api.MetricValues;
import io.nvmeof.target.fault.Fault;
import io.nvmeof.target.fault.FaultAction;
import io.nvmeof.target.fault.FaultRule;
import io.nvmeof.target.fault.PacketKind;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Namespace;
import io.nvmeof.target.spec.Transport;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads that go to real sockets from the disk's own pages, while those pages change or vanish. */
class InPlaceReadTest {
    private static final int DISK_BYTES = 1 << 20;
    private static final int READ_BYTES = 64 << 10;

    @TempDir
    Path folder;

    private final byte[] content = randomBytes(1, DISK_BYTES);
    private EmbeddedTarget target;
    private Path image;
    private boolean readOnly;

    @AfterEach
    void close() throws IOException {
        target.close();
    }

    @ParameterizedTest
    @CsvSource({"RDMA, MTU_4096, 1", "RDMA, MTU_1024, 1", "RDMA, MTU_4096, 2", "TCP, MTU_4096, 1", "TCP, MTU_4096, 2"})
    void whatIsReadAgainIsNotCopied(Transport transport, PathMtu mtu, int nsid) throws IOException {
        start(transport);
        Namespace disk = target.connect(HostOptions.DEFAULT.withMaxPathMtu(mtu)).namespace(nsid);
        if (nsid == 2) {
            disk.write(0, content);
        }
        for (int round = 0; round < 3; round++) {
            assertThat(read(disk, DISK_BYTES)).isEqualTo(content);
        }

        Awaitility.await().until(() -> sentBytes("in_place") + sentBytes("copied") == 3 * DISK_BYTES);
        assertThat(sentBytes("in_place")).isGreaterThanOrEqualTo(2 * DISK_BYTES);
    }

    @ParameterizedTest
    @EnumSource(names = {"RDMA", "TCP"})
    void aChangeByAnotherProgramIsRead(Transport transport) throws IOException {
        start(transport);
        Namespace disk = target.connect().namespace(1);
        read(disk, READ_BYTES);
        byte[] changed = randomBytes(2, READ_BYTES);

        Files.write(image, changed, StandardOpenOption.WRITE);

        assertThat(read(disk, READ_BYTES)).isEqualTo(changed);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aWriteNeitherWaitsForAResendNorMixesIntoIt(int nsid) throws IOException {
        start(Transport.RDMA);
        Controller reader = target.connect(HostOptions.DEFAULT.withMaxPathMtu(PathMtu.MTU_1024));
        Namespace writer = target.connect().namespace(nsid);
        writer.write(0, content);
        read(reader.namespace(nsid), READ_BYTES);

        Fault loss = target.faults().add(FaultRule.of(FaultAction.DROP_PACKET).packet(PacketKind.WRITE));
        MemorySegment data = Arena.ofAuto().allocate(READ_BYTES);
        CompletableFuture<Command> done =
                reader.ioQueues().getFirst().executeAsync(new Command().read(reader.namespace(nsid), 0, data));
        Awaitility.await().until(() -> loss.hits() > 0);

        byte[] changed = randomBytes(2, READ_BYTES);
        writer.write(0, changed);
        assertThat(done).isNotDone();
        loss.remove();

        assertThat(done.join().succeeded()).isTrue();
        assertThat(data.toArray(ValueLayout.JAVA_BYTE)).isEqualTo(Arrays.copyOf(content, READ_BYTES));
        assertThat(read(writer, READ_BYTES)).isEqualTo(changed);
    }

    @ParameterizedTest
    @CsvSource({"RDMA, 512", "RDMA, 65024", "TCP, 512", "TCP, 65024"})
    void aTruncatedImageFailsOnlyItsOwnReads(Transport transport, int leftBytes) throws IOException {
        // Otherwise closing would report that it cannot be flushed.
        readOnly = true;
        start(transport);
        Namespace disk = target.connect().namespace(1);
        read(disk, READ_BYTES);

        try (RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
            file.setLength(leftBytes);
        }

        assertThatThrownBy(() -> read(disk, READ_BYTES)).isInstanceOf(IOException.class);
        assertThat(read(target.connect().namespace(2), READ_BYTES)).containsOnly(0);
    }

    private void start(Transport transport) throws IOException {
        image = Files.write(folder.resolve("disk.img"), content);
        target = EmbeddedTarget.builder()
                .file(image, ImageOptions.defaults().withReadOnly(readOnly))
                .memory(DISK_BYTES)
                .listen(transport)
                .api()
                .start();
    }

    private long sentBytes(String how) throws IOException {
        return (long) MetricValues.of(target, "sent_" + how + "_bytes_total").stream()
                .mapToDouble(Double::doubleValue)
                .sum();
    }

    private static byte[] read(Namespace disk, int length) throws IOException {
        byte[] data = new byte[length];
        disk.read(0, data);
        return data;
    }

    private static byte[] randomBytes(long seed, int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }
}
