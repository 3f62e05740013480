package io.nvmeof.target.cli;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.ImageSpec;
import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.Geometry;
import io.nvmeof.rdma.link.udp.UdpOptions;
import io.nvmeof.target.control.Subsystem;
import io.nvmeof.target.runtime.Target;
import io.nvmeof.target.runtime.TargetOptions;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Nqn;
import io.nvmeof.target.spec.Transport;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code nvmeof serve}. */
@Command(name = "serve", description = "Serves files as NVMe namespaces, until interrupted.", sortOptions = false)
final class ServeCommand implements Callable<Integer> {
    private enum Backend {
        AUTO,
        FILE,
        MAPPED,
        MEMORY
    }

    private static final int DEFAULT_BLOCK_BYTES = 512;

    @Spec
    private @Nullable CommandSpec spec;

    @Parameters(paramLabel = "FILE", description = "Raw images or block devices, which become namespaces 1, 2, ...")
    private List<Path> files = new ArrayList<>();

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = SizeConverter.class,
            description = "Creates a missing FILE, sparse, such as 256M or 1.5T. Never changes an existing one.")
    private @Nullable Long sizeBytes;

    @Option(
            names = "--block-size",
            paramLabel = "BYTES",
            converter = SizeConverter.class,
            description = "512 or 4096. Default: what the image had before, or 512.")
    private @Nullable Long blockBytes;

    @Option(
            names = "--nqn",
            paramLabel = "NQN",
            description = "The subsystem's name. Default: derived from the first image.")
    private @Nullable String nqn;

    @Option(
            names = "--listen",
            paramLabel = "URL",
            converter = EndpointConverter.class,
            description =
                    "rdma://ADDRESS[:PORT] or tcp://ADDRESS[:PORT]; may be repeated. Default: both, on 127.0.0.1.")
    private List<Endpoint> endpoints = new ArrayList<>();

    @Option(names = "--read-only", description = "Refuses every change to the images.")
    private boolean readOnly;

    @Option(
            names = "--backend",
            paramLabel = "KIND",
            description = "auto (the default), file, mapped, or memory: a RAM disk of --size, with no FILE.")
    private Backend backend = Backend.AUTO;

    @Option(names = "--reactors", paramLabel = "N", description = "The threads that serve queues. Default: 1.")
    private int reactors = 1;

    @Option(
            names = "--socket-buffer",
            paramLabel = "SIZE",
            converter = SizeConverter.class,
            description = "The UDP buffers to ask the kernel for. Default: 4M.")
    private long socketBufferBytes = UdpOptions.DEFAULT.socketBufferBytes();

    @Option(names = "--no-offload", description = "Sends and receives UDP packets one by one, without GSO and GRO.")
    private boolean noOffload;

    @Override
    public Integer call() throws IOException, InterruptedException {
        TargetOptions options = checkUsage();
        List<ImageSpec> images = imageSpecs();
        // Whatever can fail comes before the first file is created.
        Images.check(images);
        try (Target target = Target.open(options)) {
            List<BlockDevice> devices = backend == Backend.MEMORY ? List.of(ramDisk()) : Images.openAll(images);
            String name = nqn != null ? nqn : Target.defaultNqn(devices.getFirst());
            target.addSubsystem(name, devices);
            Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(target), "nvmeof-stop"));
            target.start();
            new ServeBanner(spec().commandLine().getOut()).print(files, devices, name, target.endpoints());
            new CountDownLatch(1).await();
        }
        return ExitCode.OK;
    }

    private TargetOptions checkUsage() {
        if (backend == Backend.MEMORY && (!files.isEmpty() || sizeBytes == null || readOnly)) {
            throw usage("--backend memory takes a --size, and neither a FILE nor --read-only");
        }
        if (backend != Backend.MEMORY && files.isEmpty()) {
            throw usage("name a FILE to serve, as in: nvmeof serve disk.img --size 1G");
        }
        if (files.size() > Subsystem.MAX_NAMESPACES) {
            throw usage("a subsystem has at most " + Subsystem.MAX_NAMESPACES + " namespaces");
        }
        if (blockBytes != null && !Geometry.supportsBlockBytes(blockBytes)) {
            throw usage("--block-size is 512 or 4096, not " + blockBytes);
        }
        try {
            if (nqn != null && Nqn.check(nqn).equals(Nqn.DISCOVERY)) {
                throw usage("--nqn cannot be the discovery service's name");
            }
            int bufferBytes = Math.clamp(socketBufferBytes, 0, Integer.MAX_VALUE);
            return TargetOptions.defaults()
                    .withEndpoints(endpoints.isEmpty() ? loopbackEndpoints() : endpoints)
                    .withReactors(reactors)
                    .withUdp(UdpOptions.DEFAULT
                            .withSocketBufferBytes(bufferBytes)
                            .withOffload(!noOffload));
        } catch (IllegalArgumentException mistake) {
            throw usage(String.valueOf(mistake.getMessage()));
        }
    }

    private static List<Endpoint> loopbackEndpoints() {
        return Stream.of(Transport.RDMA, Transport.TCP)
                .map(transport -> new Endpoint(transport, InetAddress.ofLiteral("127.0.0.1"), Endpoint.DEFAULT_PORT))
                .toList();
    }

    private List<ImageSpec> imageSpecs() {
        ImageOptions options = ImageOptions.defaults().withReadOnly(readOnly);
        if (backend != Backend.MEMORY) {
            options = options.withBackend(ImageOptions.Backend.valueOf(backend.name()));
        }
        if (sizeBytes != null) {
            options = options.withSizeBytes(sizeBytes);
        }
        if (blockBytes != null) {
            options = options.withBlockBytes(blockBytes.intValue());
        }
        List<ImageSpec> specs = new ArrayList<>();
        for (Path file : files) {
            specs.add(new ImageSpec(file, options));
        }
        return specs;
    }

    private BlockDevice ramDisk() throws IOException {
        return Images.memory(
                requireNonNull(sizeBytes), blockBytes == null ? DEFAULT_BLOCK_BYTES : blockBytes.intValue());
    }

    /** Halts, because after a signal the JVM would otherwise exit with 128 plus its number. */
    private void stop(Target target) {
        int status = ExitCode.OK;
        try {
            target.close();
        } catch (IOException failure) {
            spec().commandLine().getErr().println("nvmeof: " + failure.getMessage());
            status = ExitCode.SOFTWARE;
        }
        Runtime.getRuntime().halt(status);
    }

    private ParameterException usage(String message) {
        return new ParameterException(spec().commandLine(), message);
    }

    private CommandSpec spec() {
        return requireNonNull(spec);
    }
}
