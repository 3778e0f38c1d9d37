"""Static discovery of Java and Kotlin tests."""

from specproof.discovery.protocol import TestDiscovery
lazy from specproof.languages.jvm.java_visitor import JavaVisitor
lazy from specproof.languages.jvm.kotlin_visitor import KotlinVisitor

JAVA_DISCOVERY = TestDiscovery(
    lambda source: JavaVisitor(source.path, source.data, source.config).visit_file()
)
KOTLIN_DISCOVERY = TestDiscovery(
    lambda source: KotlinVisitor(source.path, source.data, source.config).visit_file()
)
