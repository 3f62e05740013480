package io.nvmeof.target.cli;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.Geometry;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Nqn;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What {@code serve} prints once hosts can connect. */
final class ServeBanner {
    private static final List<String> UNITS = List.of("bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB");
    private static final int UNIT_SHIFT = 10;
    private static final Pattern SAFE_IN_SHELL = Pattern.compile("[\\w.:@+=/-]+");

    private final PrintWriter out;

    ServeBanner(PrintWriter out) {
        this.out = out;
    }

    void print(List<Path> files, List<BlockDevice> devices, String nqn, List<Endpoint> endpoints)
            throws SocketException {
        for (int i = 0; i < devices.size(); i++) {
            Geometry geometry = devices.get(i).geometry();
            out.printf(
                    Locale.ROOT,
                    "namespace %d: %s, %s in blocks of %d%s%n",
                    i + 1,
                    files.isEmpty() ? "memory" : Nqn.printable(files.get(i).toString()),
                    describeSize(geometry.sizeBytes()),
                    geometry.blockBytes(),
                    geometry.readOnly() ? ", read-only" : "");
        }
        for (Endpoint endpoint : endpoints) {
            if (endpoint.isRoceV1()) {
                // Soft-RoCE speaks only RoCEv2, so the host to suggest is our own.
                out.println("nvmeof identify " + quote(endpoint.toString()) + "  # with the host's own interface");
                continue;
            }
            out.println("nvme connect -t " + endpoint.transport().scheme() + " -a "
                    + reachable(endpoint).addressText() + " -s " + endpoint.port() + " -n " + quote(nqn));
        }
        out.println("ready on " + endpoints.stream().map(Endpoint::toString).collect(Collectors.joining(" and ")));
        out.flush();
    }

    /** In the largest unit that divides it. */
    private static String describeSize(long bytes) {
        int unit = Long.numberOfTrailingZeros(bytes) / UNIT_SHIFT;
        return (bytes >> (unit * UNIT_SHIFT)) + " " + UNITS.get(unit);
    }

    /** A wildcard is no address to connect to, so one of the machine's stands in for it. */
    private static Endpoint reachable(Endpoint endpoint) throws SocketException {
        InetAddress listening = endpoint.address();
        if (!listening.isAnyLocalAddress()) {
            return endpoint;
        }
        InetAddress example = NetworkInterface.networkInterfaces()
                .flatMap(NetworkInterface::inetAddresses)
                .filter(address -> address.getClass() == listening.getClass() && !address.isLinkLocalAddress())
                .min(Comparator.comparing(InetAddress::isLoopbackAddress))
                .orElse(listening);
        return new Endpoint(endpoint.transport(), example, endpoint.port());
    }

    /** The line is meant to be pasted into a root shell, where a name must stay a name. */
    private static String quote(String text) {
        return SAFE_IN_SHELL.matcher(text).matches()
                ? text
                : "'" + Nqn.printable(text).replace("'", "'\\''") + "'";
    }
}
