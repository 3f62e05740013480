package io.nvmeof.target.app.cli;

import java.util.List;
import java.util.Map;

/**
 * Initializes the classes that are slow to start, on other CPUs, while the main thread reads the command's options. The
 * ahead-of-time cache cannot do that for them. The lists share no logger, since SLF4J starts well on one thread only.
 */
final class Preloader {
    /** For each command, a list for each thread. */
    static final Map<String, List<List<String>>> CLASSES = Map.of(
            "serve",
            List.of(
                    List.of(
                            "io.nvmeof.block.system.Syscall",
                            "io.nvmeof.rdma.link.socket.Libc",
                            "io.nvmeof.target.server.model.Machine"),
                    List.of(
                            "io.nvmeof.rdma.loop.EpollLibrary",
                            "io.netty.channel.epoll.Epoll",
                            "io.nvmeof.block.store.Pages")),
            "ctl",
            List.of(List.of("com.fasterxml.jackson.databind.ObjectMapper", "io.netty.util.NetUtil")));

    private Preloader() {}

    /** The caller joins the threads before it uses any of the classes. */
    static List<Thread> start(String... arguments) {
        return CLASSES.getOrDefault(arguments.length == 0 ? "" : arguments[0], List.of()).stream()
                .map(names -> Thread.ofPlatform().name("nvmeof-preload").start(() -> initialize(names)))
                .toList();
    }

    static void initialize(List<String> names) {
        for (String name : names) {
            try {
                Class.forName(name);
            } catch (ClassNotFoundException missing) {
                throw new IllegalStateException(missing);
            }
        }
    }
}
