package io.nvmeof.block.qcow2;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.block.Driver;
import io.nvmeof.block.Qemu;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.block.system.StoreException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Cuts the power just before every sync, when the most is at stake, keeping a seeded subset of the writes since the
 * last. QEMU must find leaks at worst, and each sector must hold what was flushed or something later.
 * {@code -Dcuts=N} tries N subsets each time, and {@code -Dseed=N} another run.
 */
final class PowerCutTest {
    private static final String IMAGE = "disk.qcow2";
    private static final int SECTOR = 512;
    private static final int SIZE = 512 << 10;
    private static final int GROWN_SIZE = 2560 << 10;
    private static final int STEPS = 40;
    private static final int CUTS = Integer.getInteger("cuts", 1);

    @TempDir
    Path folder;

    private final SplittableRandom random = new SplittableRandom(Long.getLong("seed", 1));
    private final byte[] base = new byte[GROWN_SIZE];

    /** Each sector is filled with one value. These are the ones that it may have. */
    private final List<Set<Byte>> allowed = new ArrayList<>();

    private Qemu qemu;
    private RecordingStore file;
    private Qcow2Store store;
    private int cuts;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        create -f qcow2 -o cluster_size=512,refcount_bits=64 disk.qcow2 512k                  | false
        create -f qcow2 -o cluster_size=512,refcount_bits=64 disk.qcow2 512k                  | true
        create -f qcow2 -o cluster_size=4k -b base.raw -F raw disk.qcow2 512k                 | false
        create -f qcow2 -o cluster_size=8k,compat=0.10 -b base.raw -F raw disk.qcow2 512k     | true
        convert -c -f raw -O qcow2 -o cluster_size=2k small.raw disk.qcow2                    | false
        """)
    void leaksAtWorst(String making, boolean oftenFull) throws Exception {
        prepare(making);
        file.full = () -> oftenFull && random.nextInt(40) == 0;
        for (int step = 0; step < STEPS; step++) {
            try {
                takeStep(step);
            } catch (StoreException e) {
                assertThat(e.status()).isEqualTo(BlockStatus.NO_SPACE);
            }
        }
        file.full = () -> false;
        long position = 0;
        while (position < store.currentSizeBytes()) {
            position = store.flattenFrom(position);
        }
        flush();
        store.close();

        Files.delete(folder.resolve("base.raw"));
        assertThat(check(file.content())).isIn(0, oftenFull ? Qemu.ONLY_LEAKS : 0);
        assertThat(cuts).isGreaterThan(10);
    }

    private void prepare(String making) throws Exception {
        qemu = new Qemu(folder);
        for (int sector = 0; sector < GROWN_SIZE / SECTOR; sector++) {
            Arrays.fill(base, sector * SECTOR, (sector + 1) * SECTOR, (byte) (-1 - sector % 100));
            allowed.add(new HashSet<>(Set.of((byte) 0)));
        }
        Files.write(folder.resolve("base.raw"), base);
        Files.write(folder.resolve("small.raw"), Arrays.copyOf(base, SIZE));
        qemu.img(making);
        if (making.contains("cluster_size=512")) {
            fillMostOfTheRefcountTable();
        }
        file = new RecordingStore(Files.readAllBytes(folder.resolve(IMAGE)));
        store = open(file);
        takeAsFlushed(read(store));
        file.beforeSync = this::cutPower;
    }

    /** One cluster of it covers 2 MiB. The rest of the disk is then cut off, without freeing what it took. */
    private void fillMostOfTheRefcountTable() throws IOException {
        qemu.img("resize " + IMAGE + " 2400k");
        qemu.io(IMAGE, "write -P 0 512k 1850k");
        byte[] image = Files.readAllBytes(folder.resolve(IMAGE));
        assertThat(image.length).isBetween(1900 << 10, 2 << 20);
        int sizeField = 24;
        Files.write(
                folder.resolve(IMAGE),
                ByteBuffer.wrap(image).putLong(sizeField, SIZE).array());
    }

    private void takeStep(int step) throws StoreException {
        if (step == STEPS - 5) {
            store.growTo(GROWN_SIZE);
        }
        if (step % 10 == 9) {
            flush();
        }
        int count = 1 + random.nextInt(random.nextBoolean() ? 8 : 100);
        int first = random.nextInt(SIZE / SECTOR - count);
        byte value = (byte) (random.nextInt(4) == 0 ? 0 : 1 + step);
        allowed.subList(first, first + count).forEach(values -> values.add(value));
        byte[] content = new byte[count * SECTOR];
        Arrays.fill(content, value);
        BlockIo io = value == 0
                ? new BlockIo().deallocate(first, count)
                : new BlockIo().write(first, count, Driver.memory(content), 0, false);
        store.perform(io, (long) first * SECTOR, content.length);

        byte[] afterKill = readAndClose(open(new RecordingStore(file.content())));
        assertThat(Arrays.copyOfRange(afterKill, first * SECTOR, (first + count) * SECTOR))
                .isEqualTo(content);
    }

    private void flush() throws StoreException {
        store.sync();
        byte[] disk = read(store);
        requireAllowed(disk);
        takeAsFlushed(disk);
    }

    private void takeAsFlushed(byte[] disk) {
        for (int sector = 0; sector < disk.length / SECTOR; sector++) {
            allowed.set(sector, new HashSet<>(Set.of(disk[sector * SECTOR])));
        }
    }

    private void cutPower() {
        for (int i = 0; i < CUTS; i++) {
            boolean tears = random.nextInt(3) == 0;
            try {
                check(file.afterPowerCut(random::nextBoolean, () -> !tears || random.nextBoolean()));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            } catch (StoreException e) {
                throw new AssertionError("it cannot be opened again", e);
            }
            cuts++;
        }
    }

    private int check(byte[] image) throws IOException, StoreException {
        Files.write(folder.resolve(IMAGE), image);
        Qemu.Result result = qemu.tryImg("check -f qcow2 " + IMAGE);
        assertThat(result.status()).as(result.output()).isIn(0, Qemu.ONLY_LEAKS);
        byte[] disk = readAndClose(open(new RecordingStore(image)));
        requireAllowed(disk);
        Files.write(folder.resolve("ours.raw"), disk);
        qemu.img("compare -f qcow2 -F raw " + IMAGE + " ours.raw");
        return result.status();
    }

    private void requireAllowed(byte[] disk) {
        for (int start = 0; start < disk.length; start += SECTOR) {
            boolean even = Arrays.equals(disk, start, start + SECTOR - 1, disk, start + 1, start + SECTOR);
            if (!even || !allowed.get(start / SECTOR).contains(disk[start])) {
                throw new AssertionError("the sector at " + start + " begins with " + disk[start] + " and not one of "
                        + allowed.get(start / SECTOR));
            }
        }
    }

    private Qcow2Store open(RecordingStore image) throws StoreException {
        Header header = Header.read(image);
        Backing backing =
                header.backingName() == null ? Backing.NONE : Backing.of(new RecordingStore(base), (start, _) -> start);
        return new Qcow2Store(image, header, backing, false);
    }

    private static byte[] readAndClose(Qcow2Store opened) throws StoreException {
        byte[] disk = read(opened);
        opened.close();
        return disk;
    }

    private static byte[] read(Qcow2Store opened) throws StoreException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment disk = arena.allocate(opened.currentSizeBytes());
            opened.read(disk.address(), 0, disk.byteSize());
            return disk.toArray(JAVA_BYTE);
        }
    }
}
