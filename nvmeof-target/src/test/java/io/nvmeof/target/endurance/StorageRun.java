package io.nvmeof.target.endurance;

import static io.nvmeof.target.endurance.ServeProcess.output;

import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Namespace;
import io.nvmeof.target.spec.Cns;
import io.nvmeof.target.spec.IdentifyNamespace;
import io.nvmeof.target.spec.Status;
import io.nvmeof.target.spec.Transport;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The driver of {@code scripts/check-storage}. One target serves a namespace for each mishap on each back end. */
final class StorageRun {
    private static final String NQN = "nqn.2026-01.io.example:disks";
    private static final HostOptions HOST = HostOptions.DEFAULT
            .withHostNqn("nqn.2026-01.io.example:host")
            .withConnectTimeout(Check.PATIENCE)
            .withCommandTimeout(Check.PATIENCE)
            .withKeepAliveTimeout(Check.PATIENCE);
    private static final int BLOCK_BYTES = 512;
    private static final int CHUNK_BLOCKS = 128;
    private static final int IMAGE_BLOCKS = 8192;
    private static final int LAST_CHUNK = IMAGE_BLOCKS - CHUNK_BLOCKS;
    private static final int BLOCK_DEVICE_NSID = 100;
    private static final int WITHOUT_HOLES_NSID = 101;
    private static final String IMAGE_WITHOUT_HOLES = "ramfs/disk.img";
    private static final long KEY = 0xABC;

    private enum Mishap {
        FULL_DISK,
        FAILED_SYNC,
        READ_ERROR,
        WRITE_ERROR,
        TRUNCATED,
        DELETED
    }

    private final List<Disk> disks = new ArrayList<>();
    private Controller controller;

    public static void main(String[] arguments) {
        Check.main(() -> new StorageRun().run());
    }

    private void run() throws Exception {
        StringBuilder namespaces = new StringBuilder();
        List<Disk> bystanders = new ArrayList<>();
        for (String backend : List.of("file", "mapped")) {
            bystanders.add(new Disk(backend, null));
            for (Mishap mishap : Mishap.values()) {
                new Disk(backend, mishap).prepare();
            }
        }
        disks.forEach(disk -> namespaces.append(disk.configuration()).append(", "));
        shell("mkdir ramfs && mount -t ramfs ramfs ramfs && truncate -s 1M device.raw " + IMAGE_WITHOUT_HOLES);
        namespaces.append("{nsid: %d, path: %s}, ".formatted(WITHOUT_HOLES_NSID, IMAGE_WITHOUT_HOLES));
        String device = shell("losetup --find --show device.raw");
        // Detaching waits for the last user, so the device goes when this process does.
        try (FileChannel _ = FileChannel.open(Path.of(device))) {
            shell("losetup --detach " + device);
            namespaces.append("{nsid: %d, path: %s}".formatted(BLOCK_DEVICE_NSID, device));
            Files.writeString(
                    ServeProcess.CONFIG,
                    ServeProcess.API_SETTINGS + "subsystems: {nqn: %s, namespaces: [%s]}\n".formatted(NQN, namespaces));
            ServeProcess target = ServeProcess.start("-XX:TieredStopAtLevel=1");
            try (HostMachine host = new HostMachine(1)) {
                controller = host.connect(Transport.RDMA, NQN, HOST);
                for (Disk disk : disks) {
                    if (disk.mishap != null) {
                        disk.suffer();
                        for (Disk bystander : bystanders) {
                            bystander.requireWorking();
                        }
                    }
                }
                target.api("GET", "/health");
                discardOnBlockDevice();
                discardWithoutHoles();
                growAndReserve(target, host, device);
            }
            Check.that(target.stop() == 1, "serve must end with status 1 when it has lost data");
            requireReservationAfterRestart(device);
        }
    }

    /** A loop device turns a discard into a hole in its file. */
    private void discardOnBlockDevice() throws Exception {
        Namespace namespace = controller.namespace(BLOCK_DEVICE_NSID);
        writeFirstChunk(namespace);
        long before = storedBytes("device.raw");
        namespace.deallocate(0, CHUNK_BLOCKS);
        long freed = before - storedBytes("device.raw");
        Check.that(freed >= CHUNK_BLOCKS * BLOCK_BYTES, "a discard freed %d bytes under the block device", freed);
        Check.that(!promisesZeroes(BLOCK_DEVICE_NSID), "Identify says that a device's discarded blocks read as zeros");
        System.out.println("block device: a discard freed " + freed + " bytes of its file");
    }

    private void discardWithoutHoles() throws Exception {
        Namespace namespace = controller.namespace(WITHOUT_HOLES_NSID);
        writeFirstChunk(namespace);
        long stored = storedBytes(IMAGE_WITHOUT_HOLES);
        namespace.deallocate(0, namespace.info().blockCount());
        namespace.flush();
        // Reading a hole of ramfs fills it too, so this looks at the written part alone.
        String start = shell("head -c %d %s".formatted(CHUNK_BLOCKS * BLOCK_BYTES, IMAGE_WITHOUT_HOLES));
        Check.that(start.equals("d".repeat(CHUNK_BLOCKS * BLOCK_BYTES)), "a discard on ramfs overwrote data");
        Check.that(storedBytes(IMAGE_WITHOUT_HOLES) == stored, "a discard on ramfs filled the image");
        Check.that(!promisesZeroes(WITHOUT_HOLES_NSID), "Identify says that discarded blocks on ramfs read as zeros");
        Check.that(promisesZeroes(disks.getFirst().nsid), "Identify does not say that holes read as zeros");
        System.out.println("ramfs: a discard wrote nothing, and Identify promises no zeros");
    }

    private static void writeFirstChunk(Namespace namespace) throws IOException {
        namespace.write(0, Arena.ofAuto().allocate(CHUNK_BLOCKS * BLOCK_BYTES).fill((byte) 'd'));
        namespace.flush();
    }

    private static long storedBytes(String file) throws Exception {
        return Long.parseLong(shell("du --block-size=1 %s | cut -f 1".formatted(file)));
    }

    private boolean promisesZeroes(int nsid) throws IOException {
        Command identify = controller
                .adminQueue()
                .execute(new Command().identify(Cns.NAMESPACE, nsid))
                .check();
        byte features = identify.data().get(ValueLayout.JAVA_BYTE, IdentifyNamespace.DLFEAT);
        return (features & IdentifyNamespace.DLFEAT_READS_ZEROES) != 0;
    }

    private void growAndReserve(ServeProcess target, HostMachine host, String device) throws Exception {
        shell("truncate -s 2M device.raw && losetup --set-capacity " + device);
        target.api("POST", "/v1/subsystems/" + NQN + "/namespaces/" + BLOCK_DEVICE_NSID + "/rescan");
        controller = host.connect(Transport.TCP, NQN, HOST);
        Namespace grown = controller.namespace(BLOCK_DEVICE_NSID);
        long lastBlock = (2 << 20) / BLOCK_BYTES - 1;
        Check.that(
                grown.info().blockCount() == lastBlock + 1,
                "the device has %d blocks",
                grown.info().blockCount());
        grown.write(lastBlock, Arena.ofAuto().allocate(BLOCK_BYTES).fill((byte) 'z'));
        grown.flush();
        Check.that(shell("tail -c 1 device.raw").equals("z"), "a write to the new part is not on the device");
        controller
                .ioQueues()
                .getFirst()
                .execute(PersistentKey.register(BLOCK_DEVICE_NSID, KEY))
                .check();
        Path file = Path.of(grown.info().uuid() + ".reservations");
        Check.that(Files.exists(file), "%s is not in the data folder", file);
    }

    private void requireReservationAfterRestart(String device) throws Exception {
        Files.writeString(
                ServeProcess.CONFIG,
                ServeProcess.API_SETTINGS + "subsystems: {nqn: %s, namespaces: %s}\n".formatted(NQN, device));
        ServeProcess target = ServeProcess.start("-XX:TieredStopAtLevel=1");
        try (HostMachine host = new HostMachine(1)) {
            long key = PersistentKey.read(host.connect(Transport.TCP, NQN, HOST), 1);
            Check.that(key == KEY, "the block device's reservation key is %x after a restart", key);
        }
        Check.that(target.stop() == 0, "serve did not stop cleanly");
        System.out.println("block device: it grew, and kept its reservation through a restart");
    }

    private static String shell(String script) throws IOException, InterruptedException {
        return output("sh", "-ec", script).strip();
    }

    /** A namespace whose image has a folder to itself. */
    private final class Disk {
        private final int nsid = disks.size() + 1;
        private final Ledger ledger = new Ledger(BLOCK_BYTES, IMAGE_BLOCKS);
        private final MemorySegment chunk = Arena.ofAuto().allocate(CHUNK_BLOCKS * BLOCK_BYTES, Long.BYTES);
        private final String backend;
        private final Mishap mishap;
        private final String folder;
        private final String image;

        /** With a null mishap, nothing may happen to it. */
        Disk(String backend, Mishap mishap) throws IOException {
            this.backend = backend;
            this.mishap = mishap;
            folder = Files.createDirectory(Path.of("ns" + nsid)).toString();
            image = folder + "/disk.img";
            disks.add(this);
        }

        String configuration() {
            return "{nsid: %d, path: %s, size: %d, backend: %s}"
                    .formatted(nsid, image, IMAGE_BLOCKS * BLOCK_BYTES, backend);
        }

        void prepare() throws Exception {
            switch (mishap) {
                case FULL_DISK -> shell("mount -t tmpfs -o size=1m tmpfs " + folder);
                case FAILED_SYNC -> mountThinDisk();
                case READ_ERROR, WRITE_ERROR -> {
                    mountThinDisk();
                    shell("dd if=/dev/zero of=%s count=%d conv=fsync".formatted(image, IMAGE_BLOCKS));
                }
                case TRUNCATED, DELETED -> {}
            }
        }

        /** An ext4 on a loop device, whose sparse file lies on a smaller tmpfs. */
        private void mountThinDisk() throws Exception {
            shell("""
                mkdir %1$s.pool
                mount -t tmpfs -o size=8m tmpfs %1$s.pool
                mkfs.ext4 -q -b 4096 -O ^has_journal %1$s.pool/raw 32M
                mount -o loop,errors=continue %1$s.pool/raw %1$s
                """.formatted(folder));
        }

        void suffer() throws Exception {
            requireWorking();
            expect(Status.SUCCESS, flush());
            String logged = switch (mishap) {
                case FULL_DISK -> fillDisk();
                case FAILED_SYNC -> failSync();
                case READ_ERROR -> failDisk(Status.UNRECOVERED_READ_ERROR, "cannot read");
                case WRITE_ERROR -> failDisk(Status.WRITE_FAULT, "cannot write");
                case TRUNCATED -> truncate();
                case DELETED -> delete();
            };
            List<String> lines = Files.readAllLines(ServeProcess.LOG).stream()
                    .filter(line -> line.contains("ERROR") && line.contains(image))
                    .toList();
            Check.that(!lines.isEmpty() && lines.getFirst().contains(logged), "%s: the log has %s", this, lines);
            System.out.println(this + ": " + lines.getFirst().replaceFirst(".*disk.img: ", ""));
        }

        private String fillDisk() throws IOException {
            int block = 0;
            while (block < LAST_CHUNK && write(block, false) == Status.SUCCESS) {
                block += CHUNK_BLOCKS;
            }
            expect(Status.CAPACITY_EXCEEDED, write(LAST_CHUNK, false));
            for (int kept = 0; kept < IMAGE_BLOCKS; kept += CHUNK_BLOCKS) {
                expect(Status.SUCCESS, read(kept));
            }
            controller.namespace(nsid).deallocate(CHUNK_BLOCKS, 4 * CHUNK_BLOCKS);
            expect(Status.SUCCESS, write(LAST_CHUNK, true));
            return "the file system is full";
        }

        private String failSync() throws Exception {
            shell("! cat /dev/zero >%s.pool/filler".formatted(folder));
            expect(Status.SUCCESS, write(LAST_CHUNK, false));
            expect(Status.WRITE_FAULT, flush());
            // Linux has forgotten the failure by now, and would let another sync succeed.
            shell("rm %s.pool/filler".formatted(folder));
            expect(Status.WRITE_FAULT, flush());
            expect(Status.WRITE_FAULT, write(0, true));
            expect(Status.UNRECOVERED_READ_ERROR, read(LAST_CHUNK));
            return "cannot flush";
        }

        /** The disk shrinks under its file system. A write fails too if the rest of its page must be read first. */
        private String failDisk(int status, String logged) throws Exception {
            shell("""
                dd if=%2$s iflag=nocache count=0
                truncate -s 4k %1$s.pool/raw
                losetup --set-capacity "$(findmnt -no SOURCE %1$s)"
                """.formatted(folder, image));
            Command write = new Command().write(controller.namespace(nsid), LAST_CHUNK, chunk.asSlice(0, BLOCK_BYTES));
            expect(status, mishap == Mishap.READ_ERROR ? read(LAST_CHUNK) : run(write));
            return logged + ": the storage reported an I/O error";
        }

        private String truncate() throws Exception {
            shell("truncate -s 1000 " + image);
            expect(Status.UNRECOVERED_READ_ERROR, read(0));
            expect(Status.WRITE_FAULT, write(0, false));
            expect(Status.WRITE_FAULT, flush());
            Check.that(Files.size(Path.of(image)) == 1000, "%s: the image has grown back", this);
            return "truncated";
        }

        private String delete() throws Exception {
            Files.delete(Path.of(image));
            expect(Status.WRITE_FAULT, write(LAST_CHUNK, false));
            expect(Status.WRITE_FAULT, flush());
            expect(Status.SUCCESS, read(0));
            return "deleted";
        }

        void requireWorking() throws IOException {
            expect(Status.SUCCESS, write(0, true));
            expect(Status.SUCCESS, read(0));
        }

        private int write(int block, boolean fua) throws IOException {
            Namespace namespace = controller.namespace(nsid);
            Ledger.Change change = ledger.beginWrite(block, chunk);
            int status = run(
                    fua
                            ? new Command().writeThrough(namespace, block, chunk)
                            : new Command().write(namespace, block, chunk));
            if (status == Status.SUCCESS) {
                ledger.acknowledge(change);
            }
            return status;
        }

        private int read(int block) throws IOException {
            int status = run(new Command().read(controller.namespace(nsid), block, chunk.fill((byte) -1)));
            List<String> faults = status == Status.SUCCESS ? ledger.check(block, chunk) : List.of();
            Check.that(faults.isEmpty(), "%s: %s", this, faults);
            return status;
        }

        private int flush() throws IOException {
            return run(new Command().flush(controller.namespace(nsid)));
        }

        private int run(Command command) throws IOException {
            return Status.code(controller.ioQueues().getFirst().execute(command).status());
        }

        private void expect(int wanted, int status) {
            Check.that(status == wanted, "%s: %s, not %s", this, Status.describeIo(status), Status.describeIo(wanted));
        }

        @Override
        public String toString() {
            return backend + ", " + (mishap == null ? "bystander" : mishap);
        }
    }
}
