"""Experiments on models beside the debates: the judge check, the compass and the opinion audit."""
