/** An example of the library's use. Being in a package of its own, it can reach only what is public. */
@NullMarked
package io.nvmeof.rdma.example;

import org.jspecify.annotations.NullMarked;
