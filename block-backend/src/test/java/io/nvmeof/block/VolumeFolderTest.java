package io.nvmeof.block;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.StoreException;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VolumeFolderTest {
    private static final int SIZE = 6 << 20;
    private static final int BLOCK = 512;

    @TempDir
    Path folder;

    private VolumeFolder volumes;

    @BeforeEach
    void open() throws IOException {
        volumes = VolumeFolder.at(folder);
    }

    private VolumeFile get(String name) {
        return volumes.find(name).orElseThrow();
    }

    private List<String> names() throws IOException {
        return volumes.list().stream().map(VolumeFile::name).toList();
    }

    private BlockDevice serve(String name) throws IOException {
        return Images.open(folder.resolve(name), ImageOptions.defaults());
    }

    private byte[] contentOf(String name) throws IOException {
        try (BlockDevice device =
                Images.open(folder.resolve(name), ImageOptions.defaults().withReadOnly(true))) {
            return new Driver(device).read(0, (int) device.geometry().blockCount());
        }
    }

    private static void scribble(Driver driver, byte[] model, SplittableRandom random) {
        for (int i = 0; i < 20; i++) {
            int count = 1 + random.nextInt(400);
            int block = random.nextInt(SIZE / BLOCK - count);
            byte[] data = new byte[count * BLOCK];
            if (random.nextInt(4) == 0) {
                assertThat(driver.run(new BlockIo().deallocate(block, count))).isEqualTo(BlockStatus.OK);
            } else {
                random.nextBytes(data);
                driver.write(block, data);
            }
            System.arraycopy(data, 0, model, block * BLOCK, data.length);
        }
    }

    private void flatten(BlockDevice device) throws IOException {
        long position = 0;
        while (position < device.geometry().sizeBytes()) {
            position = volumes.flattenFrom(device, position);
        }
        volumes.releaseParent(device);
    }

    private void snapshot(String name, String snapshot) throws IOException {
        try (BlockDevice device = volumes.open(name)) {
            volumes.snapshot(device, snapshot);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"a.qcow2", "a.img", "a:b.qcow2"})
    void qemuAgreesWithEveryOperation(String name) throws IOException {
        Qemu qemu = new Qemu(folder);
        SplittableRandom random = new SplittableRandom(name.hashCode());
        byte[] model = new byte[SIZE];
        Map<String, byte[]> frozen = new LinkedHashMap<>();
        UUID identity;
        try (BlockDevice device =
                Images.open(folder.resolve(name), ImageOptions.defaults().withSizeBytes(SIZE))) {
            identity = device.identity();
            Driver driver = new Driver(device);
            for (int i = 0; i < 3; i++) {
                scribble(driver, model, random);
                String snapshot = volumes.snapshotNameFor(name);
                volumes.snapshot(device, snapshot);
                frozen.put(snapshot, model.clone());
            }
            scribble(driver, model, random);
            assertThat(driver.read(0, SIZE / BLOCK)).isEqualTo(model);
            // Snapshots are open to readers while their volume is in use, and closed to writers.
            for (Map.Entry<String, byte[]> snapshot : frozen.entrySet()) {
                assertThat(contentOf(snapshot.getKey())).isEqualTo(snapshot.getValue());
                if (get(snapshot.getKey()).qcow2()) {
                    qemu.agrees("./" + snapshot.getKey(), snapshot.getValue());
                }
                assertThat(qemu.tryImg("resize ./" + snapshot.getKey() + " +1M").output())
                        .contains("lock");
            }
        }
        qemu.agrees("./" + name, model);
        assertThat(get(name).identity()).isEqualTo(identity);

        List<String> snapshots = List.copyOf(frozen.keySet());
        volumes.clone(snapshots.get(1), "clone");
        byte[] cloned = frozen.get(snapshots.get(1)).clone();
        try (BlockDevice device = serve("clone")) {
            scribble(new Driver(device), cloned, random);
            flatten(device);
        }
        volumes.revert(name, snapshots.getFirst());
        qemu.agrees("./" + name, frozen.get(snapshots.getFirst()));
        assertThat(volumes.list())
                .filteredOn(volume -> !volume.name().equals("expected.raw"))
                .extracting(VolumeFile::identity)
                .doesNotContainNull()
                .doesNotHaveDuplicates()
                .doesNotContain(identity);

        volumes.delete(name);
        for (String snapshot : snapshots.reversed()) {
            volumes.delete(snapshot);
        }
        qemu.agrees("clone", cloned);
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("clone", "clone.nvmeof", "expected.raw");
    }

    @Test
    void flatteningReachesATailThatFillsNoBlock() throws IOException {
        Qemu qemu = new Qemu(folder);
        byte[] content = Driver.pattern((4 << 20) + BLOCK, 1);
        Files.write(folder.resolve("base.raw"), content);
        qemu.img("create -f qcow2 -F raw -b base.raw a.qcow2");
        ImageOptions options =
                ImageOptions.defaults().withFormat(ImageOptions.Format.QCOW2).withBlockBytes(4096);
        try (BlockDevice device = Images.open(folder.resolve("a.qcow2"), options)) {
            flatten(device);
        }
        volumes.delete("base.raw");
        qemu.agrees("a.qcow2", content);
    }

    @Test
    void aRevertKeepsTheBlockSize() throws IOException {
        volumes.create("a", SIZE, BLOCK);
        volumes.create("b", SIZE, 4096);
        snapshot("b", "s");
        assertThatThrownBy(() -> volumes.revert("a", "s")).hasMessageContaining("another block size");
    }

    @Test
    void aLeaseOutlastsASnapshot() throws IOException {
        ImageOptions mapped = ImageOptions.defaults().withSizeBytes(SIZE).withBackend(ImageOptions.Backend.MAPPED);
        try (BlockDevice device = Images.open(folder.resolve("a.img"), mapped)) {
            Driver driver = new Driver(device);
            byte[] old = Driver.pattern(8192, 1);
            driver.write(0, old);
            BlockIo before = driver.leasable(0, 16);
            driver.run(before);
            volumes.snapshot(device, "s.img");

            driver.write(16, Driver.pattern(8192, 2));
            BlockIo after = driver.leasable(16, 16);
            assertThat(driver.run(after)).isEqualTo(BlockStatus.OK);
            assertThat(after.memory().toArray(ValueLayout.JAVA_BYTE)).isEqualTo(Driver.pattern(8192, 2));
            flatten(device);
            volumes.delete("s.img");
            assertThat(driver.leased(before)).isEqualTo(old);
            before.lease().release();
        }
    }

    @Test
    void nothingThatAnotherDependsOnChanges() throws IOException {
        Files.write(folder.resolve("golden.img"), Driver.pattern(SIZE, 1));
        volumes.clone("golden.img", "a");
        snapshot("a", "s");
        for (ThrowingCallable change : List.<ThrowingCallable>of(
                () -> volumes.delete("golden.img"),
                () -> volumes.open("golden.img"),
                () -> volumes.revert("golden.img", "s"),
                () -> Images.lockForReplacing(folder.resolve("golden.img")),
                () -> serve("golden.img"))) {
            assertThatThrownBy(change).hasMessageContaining("s depends on it");
        }
        assertThatThrownBy(() -> volumes.delete("s")).hasMessageContaining("a depends on it");
        volumes.revert("a", "golden.img");
        assertThatThrownBy(() -> volumes.open("s")).hasMessageContaining("it is a snapshot");
        assertThatThrownBy(() -> serve("s")).hasMessageContaining("it is a snapshot");

        volumes.delete("a");
        volumes.delete("s");
        serve("golden.img").close();
        assertThat(Files.readAllBytes(folder.resolve("golden.img"))).isEqualTo(Driver.pattern(SIZE, 1));
    }

    @Test
    void dependantsThatQemuMadeCountEvenIfTheyCannotBeServed() throws IOException {
        volumes.create("base.qcow2", SIZE, BLOCK);
        Files.createDirectory(folder.resolve("below"));
        new Qemu(folder).img("create -f qcow2 -o extended_l2=on -F qcow2 -b ../base.qcow2 below/child");
        assertThatThrownBy(() -> volumes.delete("base.qcow2")).hasMessageContaining("below/child depends on it");
        assertThatThrownBy(() -> Images.open(
                        folder.resolve("base.qcow2"), ImageOptions.defaults().withStateFolder(folder)))
                .hasMessageContaining("below/child depends on it");
    }

    @Test
    void aHeaderThatAHostWroteStaysDataInASnapshot() throws IOException {
        volumes.create("other", SIZE, BLOCK);
        volumes.clone("other", "forged");
        byte[] header = Files.readAllBytes(folder.resolve("forged"));
        volumes.delete("forged");
        try (BlockDevice device =
                Images.open(folder.resolve("a.img"), ImageOptions.defaults().withSizeBytes(SIZE))) {
            new Driver(device).write(0, header);
            assertThatThrownBy(() -> volumes.snapshot(device, "s.qcow2")).hasMessageContaining("is raw");
            volumes.snapshot(device, "s.img");
        }
        volumes.clone("s.img", "clone");
        volumes.delete("other");
        assertThat(get("s.img").parent()).isNull();
        assertThat(contentOf("clone")).startsWith(header);
    }

    @Test
    void reservationsFollowASnapshotButNotARevert() throws IOException {
        volumes.create("a", SIZE, 4096);
        try (BlockDevice device = serve("a")) {
            device.reservations().write(new byte[] {1});
            volumes.snapshot(device, "s");
            device.reservations().write(new byte[] {2});
        }
        try (BlockDevice device = serve("a")) {
            assertThat(device.reservations().read()).containsExactly(2);
        }
        volumes.revert("a", "s");
        try (BlockDevice device = serve("a")) {
            assertThat(device.reservations().read()).isNull();
            assertThat(device.geometry().blockBytes()).isEqualTo(4096);
        }
    }

    @Test
    void aChainEndsWhereItCanStillBeOpened() throws IOException, StoreException {
        String below = null;
        for (int i = 1; i < Qcow2Files.MAX_BACKING_FILES; i++) {
            try (OpenFile file = OpenFile.open(folder.resolve(i + ".qcow2"), OpenFile.O_RDWR | OpenFile.O_CREAT)) {
                Qcow2Files.format(file, SIZE, below, true);
            }
            below = i + ".qcow2";
        }
        volumes.clone(below, "a");
        try (BlockDevice device = serve("a")) {
            volumes.snapshot(device, "last");
            assertThatThrownBy(() -> volumes.snapshot(device, "more")).hasMessageContaining("flatten");
        }
        assertThatThrownBy(() -> volumes.clone("a", "more")).hasMessageContaining("flatten");
        try (BlockDevice device = serve("a")) {
            flatten(device);
            volumes.snapshot(device, "more");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                ".",
                "..",
                "../a",
                "/a",
                "a/b",
                ".a",
                "-a",
                " a",
                "a ",
                "a\nb",
                "a\0",
                "a.nvmeof",
                "a.reservations"
            })
    void badNamesMakeNothing(String name) {
        assertThatThrownBy(() -> volumes.create(name, SIZE, BLOCK)).hasMessageContaining("cannot name a volume");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void otherFilesAreNeitherListedNorDeletedNorOverwritten() throws IOException {
        Path notes = Files.writeString(folder.resolve("notes.txt"), "mine");
        Files.createSymbolicLink(folder.resolve("link.img"), notes);
        volumes.create("a", SIZE, BLOCK);
        assertThat(names()).containsExactly("a");
        assertThatThrownBy(() -> volumes.delete("notes.txt")).hasMessageContaining("no such volume");
        assertThatThrownBy(() -> volumes.delete("link.img")).hasMessageContaining("no such volume");
        assertThatThrownBy(() -> snapshot("a", "notes.txt")).hasMessageContaining("exists already");
        assertThat(notes).hasContent("mine");
    }
}
