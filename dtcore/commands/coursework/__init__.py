"""The parts of ``dtcore course``. Only ``checks`` runs on students' machines."""
