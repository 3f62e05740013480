package io.nvmeof.target.embed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.ImageOptions;
import io.nvmeof.target.host.Namespace;
import io.nvmeof.target.spec.Transport;
import io.nvmeof.target.volume.VolumeManager;
import io.nvmeof.target.volume.VolumeStatus;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VolumesTest {
    private static final int SIZE = 8 << 20;
    private static final int BLOCK = 512;

    /** Each in a cluster of its own. */
    private static final int STAMPS = 8;

    private static final int BLOCKS_APART = 128;

    @TempDir
    Path folder;

    private EmbeddedTarget start(String image, ImageOptions options) throws IOException {
        return EmbeddedTarget.builder()
                .dataFolder(folder)
                .file(folder.resolve(image), options)
                .reactors(2)
                .listen(Transport.RDMA)
                .start();
    }

    private EmbeddedTarget start(String image) throws IOException {
        return start(image, ImageOptions.defaults().withSizeBytes(SIZE));
    }

    private static void stamp(Namespace disk, int place, long value) throws IOException {
        disk.write(
                (long) place * BLOCKS_APART,
                ByteBuffer.allocate(8 * BLOCK).putLong(value).array());
    }

    private static long stampAt(Namespace disk, int place) throws IOException {
        byte[] blocks = new byte[8 * BLOCK];
        disk.read((long) place * BLOCKS_APART, blocks);
        return ByteBuffer.wrap(blocks).getLong();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a.img", "a.qcow2"})
    void aSnapshotUnderLoadHoldsOneInstant(String image) throws Exception {
        record Taken(String name, long earliest, long latest) {}
        List<Taken> snapshots = new ArrayList<>();
        AtomicLong completed = new AtomicLong();
        try (EmbeddedTarget target = start(image)) {
            Namespace disk = target.connect().namespace(1);
            Semaphore progress = new Semaphore(0);
            AtomicBoolean stop = new AtomicBoolean();
            FutureTask<Void> writer = new FutureTask<>(() -> {
                for (long next = 1; !stop.get(); next++) {
                    int place = (int) (next % STAMPS);
                    stamp(disk, place, next);
                    completed.set(next);
                    assertThat(stampAt(disk, place)).isEqualTo(next);
                    progress.release();
                }
                return null;
            });
            Thread.ofPlatform().daemon().start(writer);
            for (int i = 0; i < 4; i++) {
                progress.drainPermits();
                if (!progress.tryAcquire(STAMPS + i, 60, TimeUnit.SECONDS)) {
                    break;
                }
                long earliest = completed.get();
                snapshots.add(new Taken(target.volumes().snapshot(image, null).name(), earliest, completed.get() + 1));
            }
            assertThat(target.volumes().flatten(image).get().file().parent()).isNull();
            stop.set(true);
            writer.get();
            assertThat(target.connect().namespace(1).info().uuid())
                    .isEqualTo(disk.info().uuid());
        }
        assertThat(snapshots).hasSize(4);
        snapshots.add(new Taken(image, completed.get(), completed.get()));
        for (Taken snapshot : snapshots) {
            try (EmbeddedTarget target =
                    start(snapshot.name(), ImageOptions.defaults().withReadOnly(true))) {
                Namespace disk = target.connect().namespace(1);
                long[] stamps = new long[STAMPS];
                for (int place = 0; place < STAMPS; place++) {
                    stamps[place] = stampAt(disk, place);
                }
                long last = Arrays.stream(stamps).max().orElseThrow();
                assertThat(last).isBetween(snapshot.earliest(), snapshot.latest());
                assertThat(stamps)
                        .containsExactlyInAnyOrder(
                                LongStream.rangeClosed(last - STAMPS + 1, last).toArray());
            }
        }
    }

    @Test
    void aRevertUnderAHostNeedsForceAndMakesANewDisk() throws Exception {
        try (EmbeddedTarget target = start("a.qcow2")) {
            VolumeManager volumes = target.volumes();
            Namespace disk = target.connect().namespace(1);
            stamp(disk, 0, 1);
            volumes.snapshot("a.qcow2", "s");
            stamp(disk, 0, 2);
            volumes.resize("a.qcow2", 2 * SIZE);

            assertThatThrownBy(() -> volumes.revert("a.qcow2", "s", false)).hasMessageContaining("is connected");
            assertThatThrownBy(() -> volumes.revert("a.qcow2", "a.qcow2", true)).hasMessageContaining("neither");
            assertThat(stampAt(disk, 0)).isEqualTo(2);

            VolumeStatus reverted = volumes.revert("a.qcow2", null, true);
            assertThat(reverted.file().sizeBytes()).isEqualTo(SIZE);
            Namespace after = target.connect().namespace(1);
            assertThat(after.info().uuid())
                    .isEqualTo(String.valueOf(reverted.file().identity()))
                    .isNotEqualTo(disk.info().uuid());
            assertThat(stampAt(after, 0)).isEqualTo(1);
        }
    }

    @Test
    void whatANamespaceNeedsIsRefused() throws Exception {
        try (EmbeddedTarget target =
                start("a.img", ImageOptions.defaults().withSizeBytes(SIZE).withFormat(ImageOptions.Format.RAW))) {
            assertThatThrownBy(() -> target.volumes().snapshot("a.img", null))
                    .hasMessageContaining("would become qcow2");
            assertThatThrownBy(() -> target.volumes().clone("a.img", "b")).hasMessageContaining("take a snapshot");
            assertThatThrownBy(() -> target.volumes().delete("a.img")).hasMessageContaining("serves it");
        }
        try (EmbeddedTarget target = start("a.img", ImageOptions.defaults().withOverlay())) {
            assertThatThrownBy(() -> target.volumes().snapshot("a.img", null)).hasMessageContaining("stay as it is");
            assertThat(target.volumes().clone("a.img", "b").file().parent()).isEqualTo("a.img");
        }
    }

    @Test
    void aStopDuringAFlatteningLetsGoOfTheVolume() throws Exception {
        byte[] content = new byte[4 * SIZE];
        new SplittableRandom(1).nextBytes(content);
        Files.write(folder.resolve("golden.img"), content);
        CompletableFuture<VolumeStatus> flattening;
        try (EmbeddedTarget target = start("a.img")) {
            target.volumes().clone("golden.img", "b");
            flattening = target.volumes().flatten("b");
        }
        flattening.handle((_, _) -> true).get();
        try (EmbeddedTarget target = start("b", ImageOptions.defaults())) {
            assertThat(target.volumes().flatten("b").get().file().parent()).isNull();
            target.volumes().delete("golden.img");
            assertThat(target.connect().namespace(1).compare(0, content)).isTrue();
        }
    }
}
