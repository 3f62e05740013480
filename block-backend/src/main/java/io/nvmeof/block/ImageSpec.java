package io.nvmeof.block;

import java.nio.file.Path;

/** One of several images to open together. */
public record ImageSpec(Path path, ImageOptions options) {}
