package io.nvmeof.target.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Gives each test a new target with RAM disks, and closes it afterwards. Put it on a test or its class; the nearest
 * one counts. The test and its {@code @BeforeEach} and {@code @AfterEach} methods may take parameters of these types:
 *
 * <ul>
 *   <li>{@link io.nvmeof.target.embed.EmbeddedTarget}, for its address and for more connections;
 *   <li>{@link io.nvmeof.target.fault.Faults}, its fault rules;
 *   <li>{@link io.nvmeof.target.host.Controller}, connected;
 *   <li>{@link io.nvmeof.target.host.Namespace}, the first of that controller.
 * </ul>
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@ExtendWith(NvmeTargetExtension.class)
public @interface NvmeTarget {
    /** The ways to reach the target. None collides with another test's, in this JVM or another. */
    enum Via {
        /** RoCEv2, on a free loopback address. */
        RDMA,
        /** NVMe/TCP, on a free port of 127.0.0.1. */
        TCP,
        /** RDMA with no socket, so only the target's own initiator can connect. */
        IN_PROCESS
    }

    /** How hosts reach the target. */
    Via transport() default Via.RDMA;

    /** The size of each namespace, such as {@code 4096}, {@code 64M} or {@code 1.5G}. Units are binary. */
    String size() default "64M";

    /** 512 or 4096. */
    int blockSize() default 512;

    /** How many namespaces there are, numbered from 1. */
    int namespaces() default 1;

    /** Whether to serve the management API and the live page, on a free port. */
    boolean api() default false;
}
